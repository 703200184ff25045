// The drawer of plain shells.

import { Store, stored } from "../lib/store";
import { report } from "../ui/Toasts";
import { openTerminal } from "./terminals";

/** Whether the drawer shows, and which shell. */
export const drawer = stored("pan.shells", { open: false, shell: 0 });

/** The user has just asked for the shell, so it takes the keyboard; after a reload it does not. */
export const summoned = new Store(false);

/** Opens the drawer at a shell. */
export function showShell(shell: number): void {
  summoned.set(true);
  drawer.set({ open: true, shell });
}

/** Opens a shell in a conversation's folder or another, types `command` into it, and shows it. */
export async function openShell(at: {
  id?: string;
  cwd?: string;
  command?: string;
  machine?: string;
}) {
  const { id = null, cwd = null, command = null } = at;
  const opened = await openTerminal({ type: "shell_terminal", id, cwd, command }, at.machine).catch(
    report,
  );
  if (opened) showShell(opened.id);
  return Boolean(opened);
}
