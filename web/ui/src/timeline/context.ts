// What every row of a timeline shares.

import { createContext, use, useSyncExternalStore } from "react";
import type { Store } from "../lib/store";

export interface Surroundings {
  conversation: string;
  subagent: string | null;
  /** The subagents whose timelines were saved. */
  subagents: string[];
  cwd: string | null;
  /** What the reader has opened; kept here since a row is unmounted when scrolled away. */
  opened: Store<ReadonlySet<string>>;
  /** Stops following the end, so that what the reader opens stays in view. */
  hold: () => void;
}

export const TimelineContext = createContext<Surroundings | null>(null);

export function useSurroundings(): Surroundings {
  const surroundings = use(TimelineContext);
  if (!surroundings) throw new Error("A timeline row was drawn outside a timeline.");
  return surroundings;
}

/** Whether the part of a row named `key` is open, and a function that flips it. */
export function useOpened(key: string, atFirst = false): [boolean, () => void] {
  const { opened, hold } = useSurroundings();
  const flipped = useSyncExternalStore(opened.subscribe, () => opened.get().has(key));
  const flip = () => {
    const next = new Set(opened.get());
    if (!next.delete(key)) next.add(key);
    hold();
    opened.set(next);
  };
  return [flipped !== atFirst, flip];
}
