import "./list.css";

import { Link } from "wouter";
import type { Conversation } from "../api/types";
import { clean } from "../lib/text.logic";
import { PullBadge } from "../pulls/Badge";
import { conversationPath } from "../routes";
import { Age } from "../ui/Age";
import { LeadMark, Marks, titleOf } from "../ui/Marks";

/** A conversation on one line of a page. `where` stands before its age. */
export function ConversationRow({ row, where }: { row: Conversation; where: string }) {
  return (
    <Link
      href={conversationPath(row.id)}
      className="row conversation-row"
      data-conversation={row.id}
    >
      <LeadMark row={row} />
      <span className="grow truncate">
        {titleOf(row)}
        {row.preview && <span className="aside preview">{clean(row.preview)}</span>}
      </span>
      <Marks row={row} />
      <PullBadge pulls={row.pulls} inLink />
      <span className="aside truncate where">{where} </span>
      <span className="aside age">
        <Age at={row.updated_at} />
      </span>
    </Link>
  );
}
