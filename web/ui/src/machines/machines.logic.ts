// The words of the Machines page.

import type { Excluded, Invitation, Status } from "../api/types";
import { count, shellWord } from "../lib/text.logic";

/** The whole command for the other machine. */
export function joinLine({ code, addresses: [address] }: Invitation): string {
  return ["pan", "vault", "join", code, ...(address ? ["--peer", address] : [])]
    .map(shellWord)
    .join(" ");
}

/** Whether this machine can be shut, and why. */
export function safety({ lid }: Status): string {
  return `${lid.can_close ? "The lid can be closed." : "Keep the lid open."} ${lid.reason}`;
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
