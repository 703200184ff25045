// The run modes as the page names and draws them.

import { Hand, Redo2, Repeat, Target, type LucideIcon } from "lucide-react";
import type { RunMode } from "../api/types";

export const runModes: Record<
  RunMode | "manual",
  { name: string; icon: LucideIcon; detail: string }
> = {
  manual: { name: "Manual", icon: Hand, detail: "A turn begins only with your message" },
  nudge: {
    name: "Nudge",
    icon: Redo2,
    detail: "After each turn, a hidden review decides whether to go on",
  },
  mission: {
    name: "Mission",
    icon: Target,
    detail: "The agent keeps a task list, and goes on until it is done",
  },
  loop: { name: "Loop", icon: Repeat, detail: "One prompt, a number of times" },
};
