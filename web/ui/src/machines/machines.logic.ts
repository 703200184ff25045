// The words of the Machines page.

import type { Excluded, Invitation, Status } from "../api/types";
import { count, shellWord } from "../lib/text.logic";

/** The whole command for the other machine. */
export function joinLine({ code, addresses: [address] }: Invitation): string {
  return ["pan", "vault", "join", code, ...(address ? ["--peer", address] : [])]
    .map(shellWord)
    .join(" ");
}

/** Whether losing this machine would lose work. */
export function safety({ peers, unsent }: Status): string {
  if (peers.length === 0)
    return "Your conversations are on this machine only. Pair another to keep a copy and continue there.";
  if (unsent === 0) return "Everything that this machine shares is also on another machine.";
  return `${count(unsent, "conversation")} ${unsent === 1 ? "has" : "have"} changes that are not yet on any other machine.`;
}

/** What a change of sharing could not do, if anything. */
export function caveat(
  project: string,
  excluded: boolean,
  { already_sent, kept_back }: Excluded,
): string | null {
  if (excluded && already_sent > 0) {
    return `Another machine already has ${count(already_sent, "conversation")} of ${project}, and keeps what it has. Nothing more is sent.`;
  }
  if (!excluded && kept_back > 0) {
    return `Another exclusion still keeps back ${count(kept_back, "conversation")} of ${project}. Lift it with \`pan vault include\`.`;
  }
  return null;
}
