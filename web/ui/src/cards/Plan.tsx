import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useRow } from "../api/queries";
import type { Conversation } from "../api/types";
import { Markdown } from "../timeline/Markdown";
import { report } from "../ui/Toasts";
import { useWhereabouts } from "../worktrees/Branch";
import { implementApart } from "../worktrees/implement";
import { useCardKeys } from "./keys";
import { Action, Words, type Answering } from "./parts";

/** A proposed plan, to implement or to send back with what should change. */
export function Plan({ id, text, answering }: { id: string; text: string; answering?: Answering }) {
  return (
    <>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the keyboard must scroll it */}
      <div className="ask-body" tabIndex={0}>
        <Markdown text={text} />
      </div>
      {answering && (
        <Actions {...answering}>
          <Apart id={id} plan={text} {...answering} />
        </Actions>
      )}
    </>
  );
}

const focus = (field: HTMLElement | null) => field?.focus();

function Actions({ armed, answer, children }: Answering & { children: ReactNode }) {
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
      {children}
      <Action armed={armed} keys="Enter" className="primary" onClick={implement}>
        Implement
      </Action>
    </footer>
  );
}

/** The plan is dismissed here only once the new conversation has it. */
function Apart({ id, plan, armed, answer }: Answering & { id: string; plan: string }) {
  const [row, checkout] = [useRow(id), useWhereabouts(id)];
  const { mutate, status } = useMutation({
    mutationFn: (planner: Conversation) => implementApart(planner, plan),
    onSuccess: () => answer({ is: "deny" }),
    onError: report,
  });
  if (!row || !checkout) return null;
  return (
    <Action armed={armed && (status === "idle" || status === "error")} onClick={() => mutate(row)}>
      Implement in new worktree
    </Action>
  );
}
