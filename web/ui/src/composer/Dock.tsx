// Everything under a timeline: cards, the queue, what is going on, and the composer or its stand-in.

import "./dock.css";

import { useEffect, useRef, useState, type KeyboardEvent } from "react";
import { reloadLive, useLive, useLiveError } from "../api/live";
import type { Card, Conversation } from "../api/types";
import { Cards } from "../cards/Cards";
import { isOpenQuestion } from "../cards/cards.logic";
import { useCommand } from "../commands/commands";
import { Arrival } from "../conversation/Arrival";
import { ContinueDialog } from "../conversation/ContinueDialog";
import { Footer } from "../conversation/Footer";
import { Kickoff } from "../handoff/Kickoff";
import { isUnbegun } from "../handoff/Unwritten";
import { RunsOn } from "../remote/RunsOn";
import { drivable, machineOf, OnMachine } from "../remote/machine";
import { Callout, Problem } from "../ui/Notices";
import { Shelf } from "../unattended/Shelf";
import { MovedBanner } from "../worktrees/Branch";
import { isBlank } from "./draft.logic";
import { draftOf } from "./drafts";
import { Queue } from "./Queue";
import { HELD_OUTSIDE, Reply } from "./Reply";
import { Strip } from "./Strip";
import { TroubleBanner } from "./Trouble";

export function Dock({ conversation }: { conversation: Conversation }) {
  return <OneDock key={conversation.id} conversation={conversation} />;
}

function OneDock({ conversation }: { conversation: Conversation }) {
  const { id, local, holder, machine } = conversation;
  const driven = drivable(conversation);
  const cards = useLive(id, (live) => live.cards) ?? [];
  const error = useLiveError(id);
  const answers = useAnswerBox(id, driven ? cards[0] : undefined);
  const front = useRef<HTMLElement>(null);
  // The dialog outlives the footer, which goes as soon as the conversation is this machine's.
  const [continuing, setContinuing] = useState(false);
  useCommand({ id: "conversation.continue", run: () => setContinuing(true) });

  // Whoever left the composer for a card is back in it once the turn is over. Any sooner, a
  // second Enter would send the draft, and the next card would not get the keys.
  const hasLeft = useRef(false);
  const inTurn = ["running", "blocked", "input"].includes(conversation.state);
  useEffect(() => {
    if (inTurn) return;
    if (hasLeft.current && document.activeElement === document.body) draftOf(id).focus();
    hasLeft.current = false;
  }, [id, inTurn]);
  const toCard = (event: KeyboardEvent) => {
    if (event.key !== "Tab" || !event.shiftKey || !front.current) return;
    event.preventDefault();
    hasLeft.current = true;
    front.current.focus();
  };
  return (
    <div className="dock">
      <div className="dock-notices">
        {error && <Problem error={error} retry={() => reloadLive(id)} />}
        <Arrival id={id} />
        <MovedBanner id={id} />
        <TroubleBanner trouble={conversation.trouble} />
        {driven && holder === "outside" && <Callout warning>{HELD_OUTSIDE}</Callout>}
      </div>
      <Cards
        id={id}
        cards={cards}
        elsewhere={driven ? undefined : machine}
        boxed={answers !== undefined}
        ref={front}
      />
      {isUnbegun(conversation) && <Kickoff conversation={conversation} />}
      <Shelf id={id} actionable={driven} />
      {driven ? (
        <OnMachine value={machineOf(conversation)}>
          <Queue id={id} />
          <Strip conversation={conversation} />
          <Reply conversation={conversation} answers={answers} onKey={toCard} />
          {!local && <RunsOn machine={machine} onContinue={() => setContinuing(true)} />}
        </OnMachine>
      ) : (
        <Footer conversation={conversation} onContinue={() => setContinuing(true)} />
      )}
      {continuing && (
        <ContinueDialog conversation={conversation} onClose={() => setContinuing(false)} />
      )}
    </div>
  );
}

/** The id of a question that the composer answers. Words begun before it appeared are no answer. */
function useAnswerBox(id: string, card: Card | undefined): number | undefined {
  const [seen, setSeen] = useState<{ card?: number; boxed?: boolean }>({});
  if (seen.card !== card?.id) {
    const boxed = card && isOpenQuestion(card) && isBlank(draftOf(id).contents.get());
    setSeen({ card: card?.id, boxed });
  }
  return seen.boxed ? seen.card : undefined;
}
