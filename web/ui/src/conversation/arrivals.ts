// What Continue here has just done, kept until the user writes or dismisses it.

import type { Continued } from "../api/types";
import { draftOf } from "../composer/drafts";
import { Store } from "../lib/store";
import { jumpTo } from "../routes";

export const arrival = new Store<(Continued & { summary: string }) | null>(null);

/** Opens the conversation that goes on from `from`, with the caret in its composer. */
export function arrive(from: string, continued: Continued, summary: string): void {
  arrival.set({ ...continued, summary });
  if (continued.id === from) return draftOf(from).focus();
  draftOf(from).moveTo(draftOf(continued.id));
  jumpTo(continued.id, {});
}

export function dismissArrival(id: string): void {
  if (arrival.get()?.id === id) arrival.set(null);
}
