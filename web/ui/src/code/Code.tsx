import "./code.css";

import { Fragment, memo } from "react";
import { CopyButton } from "../ui/Copy";
import { useHighlight } from "./highlight";
import type { Line } from "./tokens.logic";

/** A block of code that can be copied, coloured if its language is known. */
export const Code = memo(function Code({ code, language }: { code: string; language?: string }) {
  const lines = useHighlight(code, language);
  const rest = code.split("\n").slice(lines.length);
  return (
    <div className="code-block">
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- It scrolls by keys. */}
      <pre tabIndex={0}>
        <code>
          {lines.map((line, number) => (
            <Fragment key={number}>
              {number > 0 && "\n"}
              <Tokens line={line} />
            </Fragment>
          ))}
          {(lines.length > 0 ? ["", ...rest] : rest).join("\n")}
        </code>
      </pre>
      <CopyButton text={code} label="Copy code" />
    </div>
  );
});

/** One line that `useHighlight` gave. */
export const Tokens = memo(function Tokens({ line }: { line: Line }) {
  return line.map(({ start, text, kind }) =>
    kind ? (
      <span key={start} className={kind}>
        {text}
      </span>
    ) : (
      text
    ),
  );
});
