import { useState } from "react";
import { Markdown } from "../timeline/Markdown";
import { useCardKeys } from "./keys";
import { Action, Words, type Answering } from "./parts";

/** A proposed plan, to implement or to send back with what should change. */
export function Plan({ text, answering }: { text: string; answering?: Answering }) {
  return (
    <>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the keyboard must scroll it */}
      <div className="ask-body" tabIndex={0}>
        <Markdown text={text} />
      </div>
      {answering && <Actions {...answering} />}
    </>
  );
}

const focus = (field: HTMLElement | null) => field?.focus();

function Actions({ armed, answer }: Answering) {
  const [refining, setRefining] = useState(false);
  const [changes, setChanges] = useState("");
  const implement = () => answer({ is: "allow" });
  const refine = () => armed && changes.trim() && answer({ is: "text", steps: [[changes.trim()]] });
  useCardKeys(armed, refining ? {} : { enter: implement, r: () => setRefining(true) });
  if (refining)
    return (
      <footer key="refining">
        <Words
          ref={focus}
          label="What should change?"
          value={changes}
          onChange={setChanges}
          onEnter={refine}
          onEscape={() => setRefining(false)}
        />
        <Action armed onClick={() => setRefining(false)}>
          Back
        </Action>
        <Action armed={armed} className="primary" disabled={!changes.trim()} onClick={refine}>
          Refine
        </Action>
      </footer>
    );
  return (
    <footer>
      <Action armed={armed} onClick={() => answer({ is: "deny" })}>
        Dismiss
      </Action>
      <Action armed={armed} keys="R" onClick={() => setRefining(true)}>
        Refine
      </Action>
      <Action armed={armed} keys="Enter" className="primary" onClick={implement}>
        Implement
      </Action>
    </footer>
  );
}
