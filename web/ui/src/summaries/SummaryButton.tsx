import { ScrollText } from "lucide-react";
import type { Conversation } from "../api/types";
import { later } from "../lib/later";
import { IconButton } from "../ui/IconButton";
import { Popover } from "../ui/Popover";

const Summary = later(async () => (await import("./Summary")).Summary);

/** A conversation's summaries, behind a button. */
export function SummaryButton({ conversation }: { conversation: Conversation }) {
  if (conversation.turns === 0) return null;
  return (
    <Popover title="Summary" align="end" trigger={<IconButton icon={ScrollText} label="Summary" />}>
      <Summary row={conversation} />
    </Popover>
  );
}
