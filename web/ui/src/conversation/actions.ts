// What can be done to a conversation, for its menu, the palette and shortcuts alike.

import {
  Archive,
  ArchiveRestore,
  Check,
  CircleDot,
  Clock,
  Copy,
  CornerLeftUp,
  Download,
  FolderInput,
  GitFork,
  Forward,
  GitPullRequest,
  GitPullRequestCreate,
  Link2,
  ListTree,
  Lock,
  LockOpen,
  MessagesSquare,
  MonitorUp,
  Pencil,
  Power,
  RotateCw,
  SquareTerminal,
  Trash2,
  Undo2,
  Unlink,
  type LucideIcon,
} from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { call } from "../api/client";
import { fetchRows, status } from "../api/queries";
import type { Conversation, Filing } from "../api/types";
import { branch } from "../branching/actions";
import { catalog, type CommandId } from "../commands/catalog";
import { soon } from "../inbox/snooze.logic";
import { clean } from "../lib/text.logic";
import { unlinkWithUndo } from "../pulls/links";
import { shown } from "../pulls/pulls.logic";
import { drivable } from "../remote/machine";
import { workers } from "../remote/remote.logic";
import { conversationPath } from "../routes";
import { layer, type Layer } from "../shell/layer";
import { closeTab } from "../shell/tabs";
import { openShell } from "../terminal/shells";
import { titleOf } from "../ui/Marks";
import { report, tell } from "../ui/Toasts";
import { fileName, issueLink, quoted } from "./names.logic";

export interface Action {
  id: CommandId;
  icon: LucideIcon;
  title: string;
  /** Reports its own failure. */
  run: () => void;
  /** The conversation's lock forbids it. */
  locked: boolean;
}

/** The actions that apply to a row, in groups. */
export function actionsOf(row: Conversation): Action[][] {
  const { id, parent, locked, archived, issue } = row;
  const [pull] = shown(row.pulls);
  const ask = (is: Exclude<Layer["is"], "palette" | "project" | "linked">) => () =>
    layer.set({ is, row });
  const controlled = drivable(row) && row.holder !== "outside" && !archived;
  const control = (type: "close" | "restart") => () => change(call({ type, id }));
  const groups = [
    [
      action("conversation.rename", Pencil, ask("rename")),
      action("conversation.move", FolderInput, ask("move")),
      movable(row) && action("conversation.send-away", MonitorUp, ask("send-away")),
    ],
    [
      action("conversation.handoff", Forward, ask("handoff")),
      action("conversation.tree", ListTree, ask("tree")),
      row.turns > 0 && action("conversation.fork", GitFork, ask("fork")),
      row.turns > 0 && action("conversation.clone", Copy, () => branch(id, {})),
      parent &&
        action("conversation.parent", CornerLeftUp, () => navigate(conversationPath(parent))),
    ],
    [
      action("conversation.link-pull", GitPullRequestCreate, ask("link-pull")),
      pull &&
        action("conversation.unlink-pull", Unlink, () => unlinkWithUndo(id, pull), {
          title: `Unlink #${pull.number}`,
        }),
      action("conversation.pulls", GitPullRequest, ask("pulls")),
      action("conversation.issue", CircleDot, ask("issue"), {
        title: issue ? "Change the linked issue…" : undefined,
      }),
      issue && action("conversation.same-issue", MessagesSquare, () => showIssue(row, issue)),
    ],
    [
      row.inbox && !archived && settling(row),
      !archived && action("conversation.snooze", Clock, ask("snooze")),
      action(
        "conversation.lock",
        locked ? LockOpen : Lock,
        () => file(id, { what: "locked", to: !locked }),
        {
          title: locked ? "Unlock" : undefined,
        },
      ),
    ],
    [
      action("conversation.link", Link2, () => copyLink(id)),
      action("conversation.export", Download, () => exportConversation(row)),
    ],
    [
      drivable(row) && action("terminal.here", SquareTerminal, () => openShell({ id })),
      controlled && action("conversation.restart", RotateCw, control("restart")),
      controlled && row.holder && action("conversation.close", Power, control("close"), { locked }),
      archived
        ? action(
            "conversation.archive",
            ArchiveRestore,
            () => file(id, { what: "archived", to: false }),
            { title: "Unarchive" },
          )
        : action("conversation.archive", Archive, () => archive(row), { locked }),
      action("conversation.delete", Trash2, () => forget(row), { locked }),
    ],
  ];
  return groups.map((group) =>
    group.filter((entry) => typeof entry === "object" && entry !== null),
  );
}

/** Whether there is something to move, and a second machine. A copy can be moved to this one. */
function movable({ turns, excluded }: Conversation): boolean {
  return turns > 0 && !excluded && workers(status.get()?.peers ?? []).length > 0;
}

/** Moves a row into the Settled fold, or out of it. */
export function settling({ id, settled }: Conversation): Action {
  const run = () => file(id, { what: "settled", to: !settled });
  return settled
    ? action("conversation.settle", Undo2, run, { title: "Move back to the Inbox" })
    : action("conversation.settle", Check, run);
}

export function file(id: string, filing: Filing): Promise<void> {
  return change(call({ type: "file", id, filing }));
}

/** A blank title brings back the default. */
export function rename(id: string, title: string): Promise<void> {
  return change(call({ type: "rename", id, title }));
}

/** Null ends a snooze. */
export async function snooze(row: Conversation, until: Date | null): Promise<void> {
  await file(row.id, { what: "snoozed", to: until?.toISOString() ?? null });
  if (until) tell(`Snoozed ${quoted(titleOf(row))} until ${soon(until)}`);
}

/** Downloads the whole conversation as Markdown. */
export async function exportConversation(row: Conversation): Promise<void> {
  const markdown = await call({ type: "export", id: row.id });
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  const download = `${fileName(titleOf(row))}.md`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

function action(
  id: CommandId,
  icon: LucideIcon,
  run: () => unknown,
  { title = catalog[id].title, locked = false }: { title?: string; locked?: boolean } = {},
): Action {
  return { id, icon, title, locked, run: () => void Promise.resolve(run()).catch(report) };
}

async function change(answer: Promise<Conversation>): Promise<void> {
  await fetchRows(async () => [await answer]);
}

function showIssue({ project }: Conversation, issue: string): void {
  // A bare number means something only within its project.
  const filter = { issue, project: /^#?\d+$/.test(issue) ? project.key : undefined };
  layer.set({ is: "linked", name: clean(issueLink(issue).label), filter });
}

async function copyLink(id: string): Promise<void> {
  await navigator.clipboard.writeText(location.origin + conversationPath(id));
  tell("Link copied");
}

async function archive(row: Conversation): Promise<void> {
  await file(row.id, { what: "archived", to: true });
  closeTab(row.id);
  tell(`Archived ${quoted(titleOf(row))}`, {
    label: "Undo",
    run: () => file(row.id, { what: "archived", to: false }).catch(report),
  });
}

async function forget(row: Conversation): Promise<void> {
  const id = await call({ type: "forget", id: row.id, undo: false });
  closeTab(row.id);
  tell(`Deleted ${quoted(titleOf(row))} from every machine`, {
    label: "Undo",
    run: () => call({ type: "forget", id, undo: true }).catch(report),
  });
}
