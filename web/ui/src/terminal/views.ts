// Which conversations show their Terminal view. Only `showPane` starts anything.

import { Store, useStore } from "../lib/store";
import { openTerminal } from "./terminals";

export type Pane = "agent" | "log";

export interface View {
  pane: Pane;
  opening?: boolean;
  /** Why the pane has no terminal. */
  refusal?: Error;
}

const views = new Store<Readonly<Record<string, View | undefined>>>({});

/** A conversation's Terminal view, if that is what it shows. */
export function useTerminalView(id: string): View | undefined {
  return useStore(views, (all) => all[id]);
}

/** Shows a pane, and asks the node for its terminal. */
export async function showPane(id: string, pane: Pane): Promise<void> {
  const asked = { pane, opening: true };
  show(id, asked);
  const answer = await openTerminal({ type: `${pane}_terminal`, id }).catch((why: Error) => why);
  if (views.get()[id] === asked)
    show(id, { pane, refusal: answer instanceof Error ? answer : undefined });
}

/** Goes back to the timeline; the terminals keep running. */
export function showTimeline(id: string): void {
  if (views.get()[id]) show(id, undefined);
}

function show(id: string, view: View | undefined): void {
  views.set({ ...views.get(), [id]: view });
}
