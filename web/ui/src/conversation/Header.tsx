import { Menu } from "@base-ui/react/menu";
import { useQuery } from "@tanstack/react-query";
import { Bot, GitFork, Pencil } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { call } from "../api/client";
import { remember, useConversation } from "../api/queries";
import type { Conversation } from "../api/types";
import { firstLine } from "../lib/text.logic";
import { conversationPath, jumpTo } from "../routes";
import { IconButton } from "../ui/IconButton";
import { InlineEdit } from "../ui/InlineEdit";
import { KeptHere, MachineChip, titleOf } from "../ui/Marks";
import { PageHeader } from "../ui/PageHeader";
import { report } from "../ui/Toasts";
import { Bookmarks } from "./Bookmarks";

interface Props {
  conversation: Conversation;
  subagents: string[];
  subagent: string | null;
}

/** The title, which can be edited, and the ways to the parent, subagents and bookmarks. */
export function Header({ conversation, subagents, subagent }: Props) {
  const { id, project, parent } = conversation;
  const title = titleOf(conversation);
  const [renaming, setRenaming] = useState(false);
  const rename = (to: string) =>
    call({ type: "rename", id, title: to }).then((row) => remember([row]), report);
  return (
    <PageHeader title={title}>
      <span className="crumb truncate" title={conversation.cwd ?? project.key}>
        {project.name}
      </span>
      {renaming ? (
        <InlineEdit
          label="Title"
          value={title}
          placeholder="Leave blank for the default title"
          onSave={rename}
          onDone={() => setRenaming(false)}
        />
      ) : (
        <h1 className="truncate" title={title}>
          {title}
        </h1>
      )}
      <IconButton icon={Pencil} label="Rename" onClick={() => setRenaming(true)} />
      {!renaming && <span className="grow" />}
      {parent && <Parent id={parent} />}
      {conversation.excluded && <KeptHere />}
      {!conversation.local && <MachineChip machine={conversation.machine} />}
      {subagents.length > 0 && <Subagents id={id} names={subagents} current={subagent} />}
      <Bookmarks id={id} />
    </PageHeader>
  );
}

function Parent({ id }: { id: string }) {
  const { conversation } = useConversation(id);
  return (
    <Link href={conversationPath(id)} className="chip link parent" title="Open its parent">
      <GitFork />
      <span className="truncate">Fork of {conversation ? titleOf(conversation) : id}</span>
    </Link>
  );
}

function Subagents({
  id,
  names,
  current,
}: {
  id: string;
  names: string[];
  current: string | null;
}) {
  return (
    <Menu.Root>
      <Menu.Trigger className="button quiet" title="Subagents">
        <Bot />
        <span className="unseen">Subagents </span>
        {names.length}
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner className="floating" align="end" sideOffset={6}>
          <Menu.Popup className="popup">
            <Menu.Group>
              <Menu.GroupLabel className="popup-title">Subagents</Menu.GroupLabel>
              {names.map((subagent) => (
                <Menu.Item
                  key={subagent}
                  className="row"
                  aria-current={subagent === current && "page"}
                  onClick={() => jumpTo(id, { subagent })}
                >
                  <Bot />
                  <span className="truncate" title={subagent}>
                    <Task id={id} subagent={subagent} />
                  </span>
                </Menu.Item>
              ))}
            </Menu.Group>
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}

/** The start of what a subagent was asked, which says more than its name. */
export function Task({ id, subagent }: { id: string; subagent: string }) {
  const { data } = useQuery({
    queryKey: ["task", id, subagent],
    queryFn: () =>
      call({ type: "timeline", id, subagent, window: { at: "first" }, limit: 1, whole: false }),
  });
  return firstLine(data?.items[0]?.text ?? "") || subagent;
}
