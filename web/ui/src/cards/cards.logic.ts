// The rules of answering cards.

import type { Card, Step } from "../api/types";

/** What has been given for one step of a question. */
export interface Given {
  picked: string[];
  text: string;
}

export const NOTHING_GIVEN: Given = { picked: [], text: "" };

/** A single question that suggests no answers. */
export function isOpenQuestion(card: Card): boolean {
  return card.kind === "question" && card.steps.length === 1 && card.steps[0]?.options.length === 0;
}

/** Picks an option: one of several is toggled, and a lone one replaces whatever was given. */
export function withPick(step: Step, given: Given, label: string): Given {
  if (!step.multiple) return { picked: [label], text: "" };
  const isPicked = (other: string) => given.picked.includes(other) !== (other === label);
  return { ...given, picked: step.options.map((option) => option.label).filter(isPicked) };
}

/** Takes free text, which replaces a lone pick. */
export function withText(step: Step, given: Given, text: string): Given {
  return { picked: step.multiple ? given.picked : [], text };
}

/** A step's answer as the node takes it; empty if there is none yet. */
export function answerOf({ picked, text }: Given): string[] {
  return text.trim() ? [...picked, text.trim()] : picked;
}
