// The words of the Machines page.

import type { Excluded, Invitation, Status } from "../api/types";
import { count, shellWord } from "../lib/text.logic";

/** The whole command for the other machine. */
export function joinLine({
  code,
  addresses: [address],
}: Pick<Invitation, "code" | "addresses">): string {
  return ["pan", "vault", "join", code, ...(address ? ["--peer", address] : [])]
    .map(shellWord)
    .join(" ");
}

/** The command that adds an SSH host, if `typed` is one. */
export function addLine(typed: string, keeper: boolean): string | null {
  const host = typed.trim();
  if (!/^(?!-)[\p{L}\p{N}._@:/[\]%+-]+$/u.test(host)) return null;
  return `pan vault add ${shellWord(host)}${keeper ? " --keeper" : ""}`;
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
