// The one dialog that the frame shows over any page.

import type { Conversation, Filter } from "../api/types";
import { Store } from "../lib/store";

export type Layer =
  | { is: "palette" }
  | { is: "project" }
  | { is: "handoff"; row: Conversation; focus?: string }
  | { is: "fork" | "tree"; row: Conversation }
  | { is: "rewind"; row: Conversation; item?: string }
  | ({ is: "linked" } & Linked)
  | {
      is: "link-pull" | "pulls" | "rename" | "issue" | "move" | "send-away" | "snooze";
      row: Conversation;
    };

/** A pull request or an issue, whose conversations are listed. */
export interface Linked {
  name: string;
  filter: Filter;
}

export const layer = new Store<Layer | null>(null);
