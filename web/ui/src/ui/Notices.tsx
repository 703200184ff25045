// The views for empty, loading and failed.

import { CircleAlert, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";
import { clean } from "../lib/text.logic";

/** Fills a pane that has nothing else to show. */
export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <span className="tile">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Appears only if the wait is long enough to notice. */
export function Loading({ label = "Loading…" }: { label?: string }) {
  return (
    <output className="loading">
      <Spinner />
      {label}
    </output>
  );
}

export function Spinner() {
  return <LoaderCircle className="spinner" />;
}

/** A failure's message and hint, with a way to try again if there is one. */
export function Problem({ error, retry }: { error: Error; retry?: () => unknown }) {
  return (
    <div className="callout danger" role="alert">
      <CircleAlert />
      <div>
        <p>
          <Sentence text={error.message} />
        </p>
        {error instanceof ApiError && error.hint && (
          <p className="muted">
            <Sentence text={error.hint} />
          </p>
        )}
      </div>
      {retry && (
        <button type="button" className="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Something to know before going on. */
export function Callout({ warning, children }: { warning?: boolean; children: ReactNode }) {
  return (
    <div className={warning ? "callout warning" : "callout"}>
      {warning ? <TriangleAlert /> : <Info />}
      <div>{children}</div>
    </div>
  );
}

/** A sentence from the node, in which backticks mark a command. */
export function Sentence({ text }: { text: string }) {
  const parts = [...clean(text).matchAll(/`([^`]+)`|[^`]+|`/g)];
  return parts.map((part) => (part[1] ? <code key={part.index}>{part[1]}</code> : part[0]));
}
