// A conversation's actions: behind a button, on a right click, and as commands.

import { Ellipsis } from "lucide-react";
import { Fragment, useState, type ReactElement } from "react";
import { useRow } from "../api/queries";
import type { Conversation } from "../api/types";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { isSnoozed } from "../inbox/inbox.logic";
import { snoozeChoices, soon } from "../inbox/snooze.logic";
import { now } from "../lib/now";
import { useStore } from "../lib/store";
import { IconButton } from "../ui/IconButton";
import { ContextMenu, Menu, MenuItem, MenuSeparator, Submenu } from "../ui/Menu";
import { report } from "../ui/Toasts";
import { actionsOf, snooze, type Action } from "./actions";

export function ConversationMenu({ row }: { row: Conversation }) {
  return (
    <Menu align="end" trigger={<IconButton icon={Ellipsis} label="Actions" />}>
      <Items row={row} />
    </Menu>
  );
}

/** Gives the menu to every `data-conversation` element in its child; one menu serves a whole list. */
export function ConversationArea({
  children,
}: {
  children: ReactElement<Record<string, unknown>>;
}) {
  const [{ id, open }, setState] = useState({ id: "", open: false });
  const row = useRow(id);
  return (
    <ContextMenu
      area={children}
      open={open && row !== undefined}
      onOpenChange={(opening, { event: { target } }) => {
        const under =
          target instanceof Element && target.closest<HTMLElement>("[data-conversation]");
        setState({ open: opening, id: opening ? (under && under.dataset.conversation) || "" : id });
      }}
    >
      {row && <Items row={row} />}
    </ContextMenu>
  );
}

/** Offers the actions to the palette and to shortcuts. */
export function ConversationCommands({ row }: { row: Conversation }) {
  return actionsOf(row)
    .flat()
    .map((action) => <Offer key={action.id} {...action} />);
}

export function SnoozeChoices({ row }: { row: Conversation }) {
  const snoozed = isSnoozed(row, useStore(now));
  const [choices] = useState(() => snoozeChoices(new Date()));
  return (
    <>
      {choices.map(({ label, until }) => (
        <MenuItem key={label} aside={soon(until)} onClick={() => snooze(row, until).catch(report)}>
          {label}
        </MenuItem>
      ))}
      {snoozed && <MenuItem onClick={() => snooze(row, null).catch(report)}>Wake now</MenuItem>}
    </>
  );
}

function Offer({ id, title, run, locked }: Action) {
  useCommand({ id, title, run, when: !locked });
  return null;
}

function Items({ row }: { row: Conversation }) {
  return actionsOf(row).map((group, index) => (
    <Fragment key={group[0]?.id}>
      {index > 0 && <MenuSeparator />}
      {group.map(({ id, icon, title, run, locked }) =>
        id === "conversation.snooze" ? (
          <Submenu key={id} icon={icon} label="Snooze">
            <SnoozeChoices row={row} />
          </Submenu>
        ) : (
          <MenuItem
            key={id}
            icon={icon}
            danger={id === "conversation.delete"}
            disabled={locked}
            aside={locked ? "Locked" : <Keys command={id} />}
            onClick={run}
          >
            {title}
          </MenuItem>
        ),
      )}
    </Fragment>
  ));
}
