import { FileText, Forward } from "lucide-react";
import { useLive } from "../api/live";
import type { Conversation } from "../api/types";
import { Empty } from "../ui/Notices";

/** Whether it is a successor to which nothing has been said yet. */
export function isUnbegun({ origin, turns }: Conversation): boolean {
  return turns === 0 && (origin?.kind === "handoff" || origin?.kind === "summary");
}

/** Fills the timeline of a successor that has no document yet. */
export function Unwritten({ conversation: { id, activity } }: { conversation: Conversation }) {
  const note = useLive(id, (live) => live.note);
  return activity === "writing" ? (
    <Empty icon={Forward} title={note || "Reading the conversation…"}>
      <p>You can leave this page. A message sent now waits until this is done.</p>
    </Empty>
  ) : (
    <Empty icon={FileText} title="Nothing has been handed over yet">
      <p>The document is written once the conversation is started.</p>
    </Empty>
  );
}
