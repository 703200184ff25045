// What a conversation began with, on its timeline.

import "./handoff.css";

import { ChevronRight } from "lucide-react";
import { useRow } from "../api/queries";
import type { Seed as Written } from "../api/types";
import { useOpened, useSurroundings } from "../timeline/context";
import { Markdown } from "../timeline/Markdown";
import { CopyButton } from "../ui/Copy";
import { Callout, Sentence } from "../ui/Notices";
import { basisNames } from "./handoff.logic";

/** Open until the conversation has begun, so that it can be read before the kickoff. */
export function Seed({ seed: { basis, text, fallback } }: { seed: Written }) {
  const isUnbegun = useRow(useSurroundings().conversation)?.turns === 0;
  const [open, flip] = useOpened(`seed ${isUnbegun}`, isUnbegun);
  const name = basisNames[basis];
  return (
    <article className="item">
      <section className="card seed" aria-label={name}>
        <header>
          <button type="button" className="grow" aria-expanded={open} onClick={flip}>
            <ChevronRight className="chevron" />
            {name}
          </button>
          <CopyButton text={text} label="Copy as Markdown" />
        </header>
        {fallback && (
          <Callout warning>
            <p>
              Fell back: <code>{fallback.reason}</code>. <Sentence text={fallback.detail} />
            </p>
          </Callout>
        )}
        {open && (
          <div className="seed-text">
            <Markdown text={text} />
          </div>
        )}
      </section>
    </article>
  );
}
