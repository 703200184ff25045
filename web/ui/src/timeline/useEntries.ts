import { useEffect, useMemo, useReducer, useState } from "react";
import { useLive } from "../api/live";
import type { Draft, Item } from "../api/types";
import { Handover, type Entry } from "./handover";

/** How long a draft that has left waits for its item. */
const PATIENCE_MS = 2000;

const NONE: readonly Draft[] = [];

/**
 * `items` and, if they reach the conversation's end, its drafts; with a lasting key for each.
 *
 * `entries` stays the same while a draft only grows, so that a word costs nothing for each item
 * loaded: `latest` gives an entry as it is now.
 */
export function useEntries(id: string, items: readonly Item[], atEnd: boolean) {
  const drafts = useLive(id, (live) => (atEnd ? live.drafts : NONE)) ?? NONE;
  const [handover] = useState(() => new Handover());
  const [forgotten, redraw] = useReducer(() => ({ handover }), { handover });
  const pending = useMemo(
    () => (atEnd ? forgotten.handover.pending(items, drafts) : []),
    [forgotten, items, drafts, atEnd],
  );
  const outline = JSON.stringify(pending.map((entry) => ({ ...entry, text: "", detail: "" })));
  // oxlint-disable-next-line react/exhaustive-deps, react/memo-dependencies -- `outline` stands for `pending`.
  const entries = useMemo((): Entry[] => items.concat(pending), [items, outline]);
  const latest = (entry: Entry) => pending.find((draft) => draft.id === entry.id) ?? entry;

  const keys = drafts.map(({ key }) => key).join();
  useEffect(() => {
    const forget = handover.forget();
    if (!forget) return;
    setTimeout(() => {
      forget();
      redraw();
    }, PATIENCE_MS);
    // oxlint-disable-next-line react/exhaustive-effect-dependencies -- A draft has come or left.
  }, [handover, keys]);
  return { entries, latest, keyOf: handover.keyOf };
}
