// What every section of the settings is made of.

import type { ReactNode } from "react";
import { clean } from "../lib/text.logic";

interface Props {
  title: string;
  about: ReactNode;
  children?: ReactNode;
}

export function Section({ title, about, children }: Props) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <p className="muted">{about}</p>
      {children}
    </section>
  );
}

/** A line of a card: what a setting is, and then its control. */
export function Setting({ title, about, children }: Props) {
  return (
    <div className="entry setting">
      <div className="grow">
        <p className="strong">{clean(title)}</p>
        <p className="aside wrap">{about}</p>
      </div>
      {children}
    </div>
  );
}
