// What an agent needs of the user. The oldest card is in front, and only it can be answered.

import "./cards.css";

import { useMutation } from "@tanstack/react-query";
import { Hand, ListTodo, MessageCircleQuestion, ShieldAlert } from "lucide-react";
import { useEffect, type RefObject } from "react";
import { call } from "../api/client";
import type { Answer, Card } from "../api/types";
import { Keys } from "../commands/Keys";
import { inLayer } from "../lib/keys";
import { clean } from "../lib/text.logic";
import { report } from "../ui/Toasts";
import { Approval } from "./Approval";
import { Consent } from "./Consent";
import { useArmed } from "./keys";
import { Plan } from "./Plan";
import { Question, ReadQuestion } from "./Question";

const kinds = {
  approval: { icon: Hand, title: "Approval" },
  consent: { icon: ShieldAlert, title: "Confirmation" },
  question: { icon: MessageCircleQuestion, title: "Question" },
  plan: { icon: ListTodo, title: "Proposed plan" },
};

interface Props {
  id: string;
  cards: Card[];
  /** The machine on which they must be answered, if it is not this one. */
  elsewhere?: string;
  /** The composer is the front card's answer box. */
  boxed: boolean;
  ref: RefObject<HTMLElement | null>;
}

export function Cards(props: Props) {
  const [card] = props.cards;
  return card && <Front key={card.id} card={card} {...props} />;
}

function Front({ id, card, cards, elsewhere, boxed, ref }: Props & { card: Card }) {
  const { mutate, status } = useMutation({
    mutationFn: (answer: Answer) => call({ type: "answer", id, card: card.id, answer }),
    onError: report,
  });
  const armed = useArmed() && (status === "idle" || status === "error");
  const answering = elsewhere === undefined ? { armed, answer: mutate } : undefined;
  useEffect(() => {
    // Whoever is typing, or moving about by keyboard, keeps the focus.
    const taken = document.activeElement?.matches(":focus-visible") || inLayer();
    if (elsewhere === undefined && !taken) ref.current?.focus({ preventScroll: true });
  }, [elsewhere, ref]);

  const { icon: Icon, title } = kinds[card.kind];
  return (
    <section
      ref={ref}
      className="ask"
      data-kind={card.kind}
      data-armed={armed}
      data-stacked={cards.length > 1}
      aria-label={title}
      tabIndex={-1}
    >
      <header>
        <Icon />
        <h2 className="truncate">{heading(card) ?? title}</h2>
        {cards.length > 1 && <span className="chip">{cards.length - 1} more waiting</span>}
        <span className="grow" />
        {elsewhere !== undefined && <span className="aside">Answer it on {elsewhere}</span>}
        {answering && !boxed && card.kind !== "consent" && (
          <span className="aside reach">
            <Keys keys="Shift+Tab" /> to use its keys
          </span>
        )}
      </header>
      {card.kind === "approval" && <Approval card={card} answering={answering} />}
      {card.kind === "consent" && <Consent card={card} answering={answering} />}
      {card.kind === "plan" && <Plan id={id} text={card.text} answering={answering} />}
      {card.kind === "question" &&
        (answering ? (
          <Question steps={card.steps} boxed={boxed} {...answering} />
        ) : (
          <ReadQuestion steps={card.steps} />
        ))}
    </section>
  );
}

function heading(card: Card): string | undefined {
  if (card.kind === "approval") return `Allow ${clean(card.tool.name ?? "this call")}?`;
  return card.kind === "consent" ? clean(card.question) : undefined;
}
