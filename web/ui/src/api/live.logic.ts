// Applies a conversation's `live` and `text` events, keeping the identity of whatever they leave alone.

import { replaceEqualDeep } from "@tanstack/react-query";
import type { Event, Live } from "./types";

export type Growth = Extract<Event, { type: "text" }>["value"];

/** `next`, made of the parts of `live` that are equal; `live` itself if it is newer. */
export function replaced(live: Live | undefined, next: Live): Live {
  if (!live) return next;
  if (live.revision > next.revision) return live;
  const before = new Map(live.drafts.map((draft) => [draft.key, draft]));
  // Drafts leave from the front, so they are matched by key.
  const drafts = next.drafts.map((draft) => replaceEqualDeep(before.get(draft.key), draft));
  const same = drafts.length === before.size && drafts.every((d, at) => d === live.drafts[at]);
  return { ...replaceEqualDeep(live, next), drafts: same ? live.drafts : drafts };
}

/** `live` with a draft grown, or null if an event before this one was missed. */
export function grown(live: Live, { revision, draft: key, text }: Growth): Live | null {
  if (revision <= live.revision) return live;
  const at = live.drafts.findIndex((draft) => draft.key === key);
  const draft = live.drafts[at];
  if (!draft || revision !== live.revision + 1) return null;
  return { ...live, revision, drafts: live.drafts.with(at, { ...draft, text: draft.text + text }) };
}
