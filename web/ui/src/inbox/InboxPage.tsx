import { useEffect, useEffectEvent } from "react";
import { Link } from "wouter";
import { Keys } from "../commands/Keys";
import { ConversationCommands } from "../conversation/ConversationMenu";
import { media } from "../lib/media";
import { useStore } from "../lib/store";
import { phone } from "../shell/frame";
import { PageHeader } from "../ui/PageHeader";
import { Board, Needs, WithRows } from "./Board";
import { useBoard } from "./useBoard";

const touch = media("(hover: none)");

/** One row for each conversation under way, on any machine, the most urgent first. */
export function InboxPage() {
  return (
    <>
      <PageHeader title="Inbox">
        <h1>Inbox</h1>
        <Needs />
        <Link href="/conversations/new" className="button">
          New conversation
        </Link>
      </PageHeader>
      <WithRows>
        <Rows />
      </WithRows>
    </>
  );
}

function Rows() {
  const walk = useBoard(true);
  const { chosen, chosenLink, focusChosen } = walk;
  const [narrow, touched] = [useStore(phone), useStore(touch)];

  // The selected row has the focus, so Enter opens it as it would any link.
  const onArrival = useEffectEvent(walk.arrive);
  useEffect(() => onArrival(), []);
  useEffect(() => {
    if (document.activeElement === document.body) focusChosen();
  });
  const onKey = useEffectEvent(({ key, target }: KeyboardEvent) => {
    if (key === "Enter" && target === document.body) chosenLink()?.click();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <>
      <Board walk={walk} compact={narrow || touched} />
      {chosen && <ConversationCommands row={chosen.row} />}
      <footer className="legend" aria-hidden>
        <span>
          <Keys command="go.next" />
          <Keys command="go.previous" /> Move
        </span>
        <span>
          <Keys keys="Enter" /> Open
        </span>
        <span>
          <Keys command="conversation.settle" /> Settle
        </span>
        <span>
          <Keys command="conversation.snooze" /> Snooze
        </span>
        <span>
          <Keys command="go.waiting" /> Next that needs you
        </span>
      </footer>
    </>
  );
}
