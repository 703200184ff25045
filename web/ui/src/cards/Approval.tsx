import { TriangleAlert } from "lucide-react";
import type { Card } from "../api/types";
import { clean } from "../lib/text.logic";
import { Block } from "../timeline/Body";
import { useCardKeys } from "./keys";
import { Action, type Answering } from "./parts";

type Asked = Extract<Card, { kind: "approval" }>;

/** The call in full, so that nothing is allowed unread. */
export function Approval({ card, answering }: { card: Asked; answering?: Answering }) {
  const { tool, reason, destructive } = card;
  const summarised = tool.detail?.includes(tool.text) && tool.format !== "diff";
  return (
    <>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the keyboard must scroll it */}
      <div className="ask-body" tabIndex={0}>
        {reason && <p className="muted">{clean(reason)}</p>}
        <div className="ask-call">
          {!summarised && <Block text={tool.text} />}
          {tool.detail && <Block text={tool.detail} format={tool.format} />}
        </div>
      </div>
      {destructive && (
        <p className="ask-danger">
          <TriangleAlert />
          <span>
            <strong>{clean(destructive)}.</strong> {answering && "Allowing it takes a click."}
          </span>
        </p>
      )}
      {answering && <Actions {...answering} safe={!destructive} />}
    </>
  );
}

function Actions({ armed, answer, safe }: Answering & { safe: boolean }) {
  const allow = () => answer({ is: "allow" });
  const allowSession = () => answer({ is: "allow_session" });
  const deny = () => answer({ is: "deny" });
  useCardKeys(armed, { d: deny, ...(safe && { enter: allow, s: allowSession }) });
  return (
    <footer>
      <Action armed={armed} keys="D" onClick={deny}>
        Deny
      </Action>
      <Action armed={armed} keys={safe ? "S" : undefined} onClick={allowSession}>
        Allow for session
      </Action>
      <Action
        armed={armed}
        keys={safe ? "Enter" : undefined}
        className={safe ? "primary" : "danger"}
        onClick={allow}
      >
        Allow
      </Action>
    </footer>
  );
}
