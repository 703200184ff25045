// The one dialog that the frame shows over any page.

import type { Conversation } from "../api/types";
import { Store } from "../lib/store";

export type Layer =
  | { is: "palette" }
  | { is: "project" }
  | { is: "rename" | "issue" | "move" | "snooze"; row: Conversation };

export const layer = new Store<Layer | null>(null);
