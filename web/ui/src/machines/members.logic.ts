// What the member list says of each machine.

import type { Former, Peer } from "../api/types";

export const formerState: Record<Former["why"], string> = {
  removed: "Removed",
  disputed: "Disputed",
  left: "Left",
};

export function peerDetail({ online, keeper, address, through }: Peer): string {
  const way = through ? ` through ${through}` : address ? ` from ${address}` : "";
  if (keeper) return `Keeper, with no key${online ? ` · connected${way}` : ""}`;
  return online ? `Connected${way}` : "Its conversations can still be read and continued here";
}

export function formerDetail({ why, set_aside }: Former): string {
  if (why === "disputed") return "It and another machine removed each other. Remove the lost one.";
  if (set_aside === 0) return "Its earlier work stays";
  return `${set_aside} ${set_aside === 1 ? "entry is" : "entries are"} set aside`;
}

/** What follows the news of a removal or a new key. */
export function untold(names: string[]): string {
  return names.length > 0 ? ` Still to hear of it: ${names.join(", ")}.` : "";
}
