import { Bookmark, Link2 } from "lucide-react";
import type { Item } from "../api/types";
import { MessageBranching } from "../branching/BranchButtons";
import { conversationPath } from "../routes";
import { Age } from "../ui/Age";
import { CopyButton } from "../ui/Copy";
import { BookmarkButton } from "./BookmarkButton";
import { useSurroundings } from "./context";

/** What can be done with an item; shown when its row is hovered or focused. */
export function Actions({ item, bookmark }: { item: Item; bookmark?: string }) {
  const { conversation, subagent } = useSurroundings();
  const link = location.origin + conversationPath(conversation, { item: item.id, subagent });
  return (
    <>
      {bookmark && <Bookmark className="bookmarked" />}
      <div className="actions">
        {item.at && <Age at={item.at} long />}
        {["user", "assistant"].includes(item.kind) && !item.cut && (
          <CopyButton text={item.text} label="Copy text" />
        )}
        {["user", "assistant"].includes(item.kind) && !subagent && (
          <MessageBranching id={conversation} item={item} />
        )}
        <CopyButton text={link} label="Copy link" icon={Link2} />
        {!subagent && (
          <BookmarkButton id={conversation} item={bookmark ?? item.id} marked={!!bookmark} />
        )}
      </div>
    </>
  );
}
