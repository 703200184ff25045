// The Continue dialog's choices, and the request that they make.

import type { Basis, Branching, HandoffAuthor, HandoffOptions } from "../api/types";

export const MAX_FOCUS = 10_000;

export type Way = "summary" | "handoff" | "exact";

/** An empty text means the same as the source, or the default. */
export interface Choices {
  way: Way;
  fast: boolean;
  focus: string;
  project: string;
  cwd: string;
  agent: string;
  model: string;
  title: string;
  author: HandoffAuthor;
  authorAgent: string;
  authorModel: string;
  hold: boolean;
}

export const basisNames: Record<Basis, string> = {
  document: "Handoff document",
  summary: "Summary",
  "cut-summary": "Summary of the start and the end",
  "fast-summary": "Fast summary",
  focus: "Focus alone",
};

/** With a focus, even an empty one, the dialog was asked for a handoff. */
export function firstChoices(focus: string | undefined): Choices {
  return {
    way: focus === undefined ? "summary" : "handoff",
    fast: false,
    focus: focus ?? "",
    project: "",
    cwd: "",
    agent: "",
    model: "",
    title: "",
    author: "external",
    authorAgent: "",
    authorModel: "",
    hold: false,
  };
}

/** Whether a model other than the source's own writes something. */
export function hasExternalAuthor({ way, fast, author }: Choices): boolean {
  return way === "summary" ? !fast : way === "handoff" && author === "external";
}

/** Whether anything reads a focus. */
export function takesFocus({ way, fast }: Choices): boolean {
  return way === "handoff" || (way === "summary" && !fast);
}

/** Counted as the node counts, by code points. */
export function focusLength(focus: string): number {
  return Array.from(focus.trim()).length;
}

/** What every way takes. */
export function launchOf({ project, cwd, agent, model, title }: Choices): Branching {
  return {
    project: given(project),
    cwd: given(cwd),
    agent: given(agent),
    model: given(model),
    title: given(title),
  };
}

/** The choices that the dialog shows; one that is hidden has no effect. */
export function optionsOf(choices: Choices): HandoffOptions {
  const { way, fast, focus, author, authorAgent, authorModel, hold } = choices;
  return {
    ...launchOf(choices),
    intent: way === "handoff" ? "handoff" : fast ? "fast" : "summary",
    hold,
    ...(takesFocus(choices) && { focus: given(focus) }),
    ...(way === "handoff" && { author }),
    ...(hasExternalAuthor(choices) && {
      author_agent: given(authorAgent),
      author_model: given(authorModel),
    }),
  };
}

function given(text: string): string | undefined {
  return text.trim() || undefined;
}
