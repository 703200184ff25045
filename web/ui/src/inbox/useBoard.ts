// The Inbox's lines, and the selection that keys move through them.

import { useEffect, useMemo, useRef } from "react";
import { flushSync } from "react-dom";
import type { VListHandle } from "virtua";
import { useCommand } from "../commands/commands";
import { inLayer, useShortcut } from "../lib/keys";
import { now } from "../lib/now";
import { stored, useStore } from "../lib/store";
import { inboxLines, type Fold, type Line } from "./inbox.logic";
import { selection, useInbox } from "./useInbox";

export const openFolds = stored<readonly Fold[]>("pan.folds", []);

export type Walk = ReturnType<typeof useBoard>;

/** The keys move the selection only while `keyed`. */
export function useBoard(keyed: boolean) {
  const [rows, opened, time] = [useInbox(), useStore(openFolds), useStore(now)];
  const lines = useMemo(() => inboxLines(rows, opened, time), [rows, opened, time]);
  const choices = useMemo(() => lines.filter((line) => line.kind === "conversation"), [lines]);
  const wanted = useStore(selection);
  const chosen =
    choices.find(({ key }) => key === wanted.id) ?? choices[wanted.index] ?? choices.at(-1);
  const index = chosen ? choices.indexOf(chosen) : -1;
  // Following the row, and not its place, keeps a key from acting on one that has just moved there.
  useEffect(() => {
    if (chosen) selection.set({ id: chosen.key, index });
  }, [chosen, index]);

  const [board, list] = [useRef<HTMLDivElement>(null), useRef<VListHandle>(null)];
  const chosenLink = () => board.current?.querySelector<HTMLElement>("[aria-current=true]");
  const focusChosen = () => chosenLink()?.focus({ preventScroll: true });
  const reveal = (line: Line) =>
    list.current?.scrollToIndex(line === choices[0] ? 0 : lines.indexOf(line), {
      align: "nearest",
    });
  const step = (by: 1 | -1) => {
    const line = choices[index + by];
    if (!line) return;
    flushSync(() => selection.set({ id: line.key, index: index + by }));
    reveal(line);
    focusChosen();
  };
  useCommand({ id: "go.next", run: () => step(1), when: keyed });
  useCommand({ id: "go.previous", run: () => step(-1), when: keyed });
  useShortcut("ArrowDown", () => step(1), keyed);
  useShortcut("ArrowUp", () => step(-1), keyed);

  const arrive = () => {
    if (chosen) reveal(chosen);
    if (!inLayer()) focusChosen();
  };
  return { lines, chosen, board, list, chosenLink, focusChosen, arrive };
}
