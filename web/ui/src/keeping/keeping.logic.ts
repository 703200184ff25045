// The words for where work is safe, and for what is forgotten.

import type { Conversation, DiskUse, Exclusion, Forgotten, Left, Remaining } from "../api/types";
import { count, size, whereabouts } from "../lib/text.logic";

export type Places = Pick<Conversation, "safe" | "only_here">;

export function safeLabel({ safe, only_here }: Places): string {
  return only_here ? "Only here" : `On ${safe.join(", ")}`;
}

/** Whether `now` has fewer places than `before`, as it has for a moment after each new line. */
export function hasFallen(before: Places, now: Places): boolean {
  return before.safe.some((name) => !now.safe.includes(name));
}

export function diskSummary({ vault, index, cache, forgotten }: DiskUse): string {
  const freed = forgotten > 0 ? ` Erasing what is forgotten will free ${size(forgotten)}.` : "";
  return `The vault takes ${size(vault)} here, its index ${size(index)} and cached code ${size(cache)}.${freed}`;
}

export function exclusionLabel({ by, name }: Exclusion): string {
  return by === "session" ? `Conversation ${name.slice(0, 8)}` : whereabouts(name);
}

/** Whether there is anything left to say of it. */
export function isOpen({ waiting, files }: Forgotten): boolean {
  return waiting.length + files.length > 0;
}

export function erasure({ erased, waiting, erase_at }: Forgotten, now: number): string {
  const days = erase_at && Math.max(1, Math.round((Date.parse(erase_at) - now) / 86_400_000));
  return [
    days && `Erased here in ${count(days, "day")}`,
    erased.length > 0 &&
      (waiting.length > 0 ? `Erased on ${erased.join(", ")}` : "Erased everywhere"),
    waiting.length > 0 && `Still on ${waiting.join(", ")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export const remainingKinds: Record<Remaining["kind"], string> = {
  transcript: "The agent's own transcript",
  restored: "Restored",
  checkout: "Restored code",
};

export function farewell({ told, untold }: Left): string {
  return told.length === 0 && untold.length > 0
    ? `Left, but could not tell ${untold.join(", ")}. Remove this machine there.`
    : "Left. This machine keeps what it has, and can pair again.";
}
