// Changing a conversation's links. Its row follows by an event.

import { call } from "../api/client";
import type { PullLink } from "../api/types";
import { report, tell } from "../ui/Toasts";

export function linkPull(id: string, pull: string): Promise<PullLink> {
  return call({ type: "link_pull", id, pull, source: "manual" });
}

export function unlinkPull(id: string, { url }: PullLink): Promise<PullLink> {
  return call({ type: "unlink_pull", id, pull: url });
}

/** Unlinks, and offers to take that back. */
export async function unlinkWithUndo(id: string, link: PullLink): Promise<void> {
  await unlinkPull(id, link);
  tell(`Unlinked #${link.number}`, {
    label: "Undo",
    run: () => linkPull(id, link.url).catch(report),
  });
}
