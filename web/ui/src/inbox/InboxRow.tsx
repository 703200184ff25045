import { AlarmClock, Clock } from "lucide-react";
import { memo } from "react";
import { Link } from "wouter";
import type { Conversation } from "../api/types";
import { settling } from "../conversation/actions";
import { ConversationMenu, SnoozeChoices } from "../conversation/ConversationMenu";
import { RowUsage } from "../conversation/Usage";
import { clean, firstLine } from "../lib/text.logic";
import { RowBranch } from "../list/RowBranch";
import { PullBadge } from "../pulls/Badge";
import { conversationPath } from "../routes";
import { Age } from "../ui/Age";
import { IconButton } from "../ui/IconButton";
import { AgentIcon, Marks, StateMark, titleOf } from "../ui/Marks";
import { Menu } from "../ui/Menu";
import type { Fold } from "./inbox.logic";
import { soon } from "./snooze.logic";
import { select } from "./useInbox";

interface Props {
  row: Conversation;
  fold: Fold | null;
  chosen: boolean;
}

export const InboxRow = memo(function InboxRow({ row, fold, chosen }: Props) {
  const settle = settling(row);
  return (
    <div className="inbox-row" data-conversation={row.id} data-folded={fold !== null}>
      <Link href={conversationPath(row.id)} aria-current={chosen} onFocus={() => select(row.id)}>
        <StateMark row={row} named />
        <span className="what">
          <span className="title truncate">{titleOf(row)}</span>
          {row.woke && <Woke />}
          <Marks row={row} />
          <RowBranch row={row} />
          <PullBadge pulls={row.pulls} inLink />
          <span className="aside truncate gist">{gist(row, fold)}</span>
          {row.compactions > 0 && (
            <span className="aside compacted">
              compacted {row.compactions === 1 ? "once" : `${row.compactions}×`}
            </span>
          )}
          <RowUsage row={row} />
        </span>
        <span className="tail">
          <AgentIcon harness={row.harness} />
          <span className="aside age">
            <Age at={row.updated_at} />
          </span>
        </span>
      </Link>
      <div className="row-actions">
        {!row.archived && (
          <>
            <IconButton
              icon={settle.icon}
              label={settle.title}
              command={settle.id}
              onClick={settle.run}
            />
            <Menu align="end" trigger={<IconButton icon={Clock} label="Snooze" />}>
              <SnoozeChoices row={row} />
            </Menu>
          </>
        )}
        <ConversationMenu row={row} />
      </div>
    </div>
  );
});

function Woke() {
  return (
    <span className="chip warning" title="It needed you before its snooze was over">
      <AlarmClock />
      Woke
    </span>
  );
}

function gist(row: Conversation, fold: Fold | null): string {
  return [
    fold && clean(row.project.name),
    fold === "Snoozed" && row.snoozed_until && `until ${soon(new Date(row.snoozed_until))}`,
    row.state === "error" && row.trouble && firstLine(row.trouble.message).replaceAll("`", ""),
    row.preview && clean(row.preview),
  ]
    .filter(Boolean)
    .join(" · ");
}
