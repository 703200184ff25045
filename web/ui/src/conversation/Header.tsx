import "./header.css";

import { FolderInput, GitFork } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { useConversation } from "../api/queries";
import type { Conversation } from "../api/types";
import { foldOf } from "../inbox/inbox.logic";
import { useSeen } from "../inbox/useSeen";
import { SafeChip } from "../keeping/SafeChip";
import { now } from "../lib/now";
import { useStore } from "../lib/store";
import { clean, NO_PROJECT } from "../lib/text.logic";
import { PullBadge } from "../pulls/Badge";
import { IssueChip } from "../pulls/IssueChip";
import { conversationPath } from "../routes";
import { layer } from "../shell/layer";
import { InlineEdit } from "../ui/InlineEdit";
import { Marks, titleOf } from "../ui/Marks";
import { PageHeader } from "../ui/PageHeader";
import { report } from "../ui/Toasts";
import { BranchChip } from "../worktrees/Branch";
import { rename } from "./actions";
import { ConversationArea, ConversationCommands, ConversationMenu } from "./ConversationMenu";

interface Props {
  conversation: Conversation;
  /** The page's own tools, drawn before the menu. */
  children?: ReactNode;
}

/** The title, where the conversation stands, and its actions. Drawing it counts as looking. */
export function Header({ conversation: row, children }: Props) {
  useSeen(row);
  const title = titleOf(row);
  const [renaming, setRenaming] = useState(false);
  const fold = foldOf(row, useStore(now));
  const loose = row.project.key === NO_PROJECT;
  return (
    <ConversationArea>
      <PageHeader title={title} data-conversation={row.id}>
        <span className="crumb truncate" title={row.cwd ?? undefined}>
          {clean(row.project.name)}
        </span>
        {renaming ? (
          <InlineEdit
            label="Title"
            value={title}
            placeholder="Leave blank for the default title"
            onSave={(to) => rename(row.id, to).catch(report)}
            onDone={() => setRenaming(false)}
          />
        ) : (
          <h1>
            <button
              type="button"
              className="truncate"
              title="Rename"
              onClick={() => setRenaming(true)}
            >
              {title}
            </button>
          </h1>
        )}
        <Marks row={row} nested />
        <SafeChip key={row.id} row={row} />
        <BranchChip row={row} />
        <PullBadge pulls={row.pulls} />
        {fold && <span className="chip">{fold}</span>}
        {row.parent && <Parent id={row.parent} origin={row.origin} />}
        {row.issue && <IssueChip issue={row.issue} />}
        {loose && (
          <button
            type="button"
            className="chip link move"
            onClick={() => layer.set({ is: "move", row })}
          >
            <FolderInput />
            Move to project…
          </button>
        )}
        <div className="header-tools">{children}</div>
        <ConversationMenu row={row} />
        <ConversationCommands row={row} />
      </PageHeader>
    </ConversationArea>
  );
}

function Parent({ id, origin }: { id: string } & Pick<Conversation, "origin">) {
  const relation = origin?.kind === "handoff" ? "Handoff from" : "Fork of";
  const { conversation } = useConversation(id);
  return (
    <Link href={conversationPath(id)} className="chip link parent" title="Go to parent">
      <GitFork />
      <span className="truncate">
        {relation} {conversation ? titleOf(conversation) : id}
      </span>
    </Link>
  );
}
