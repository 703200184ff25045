import type { Consent as Asked } from "../api/types";
import { clean } from "../lib/text.logic";
import { Block } from "../timeline/Body";
import { Action, type Answering } from "./parts";

/** A question of pan's own. It has no keys, since it follows hard on the Enter that sent a message. */
export function Consent({ card, answering }: { card: Asked; answering?: Answering }) {
  return (
    <>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the keyboard must scroll it */}
      <div className="ask-body" tabIndex={0}>
        <p className="muted">{clean(card.reason)}</p>
        <div className="ask-call">
          <Block text={card.subject} />
        </div>
      </div>
      {answering && (
        <footer>
          <Action armed={answering.armed} onClick={() => answering.answer({ is: "deny" })}>
            {card.deny}
          </Action>
          <Action
            armed={answering.armed}
            className="primary"
            onClick={() => answering.answer({ is: "allow" })}
          >
            {card.allow}
          </Action>
        </footer>
      )}
    </>
  );
}
