// The terminals that the node has open.

import { call, onEvent } from "../api/client";
import type { Request, Terminal } from "../api/types";
import { Store } from "../lib/store";
import { report } from "../ui/Toasts";

/** Null until the node has told. */
export const terminals = new Store<readonly Terminal[] | null>(null);

type Opening = Extract<Request, { type: "agent_terminal" | "log_terminal" | "shell_terminal" }>;

/** Opens a terminal, which `terminals` lists by the time this returns unless it has ended. */
export async function openTerminal(request: Opening, machine?: string): Promise<Terminal> {
  const terminal = await call(request, machine);
  await load();
  return terminal;
}

/** Ends a terminal's program. */
export function closeTerminal({ id }: Terminal): void {
  call({ type: "close_terminal", terminal: id }).catch(report);
}

async function load(): Promise<void> {
  const before = terminals.get();
  const all = await call({ type: "terminals" }).catch(() => before);
  if (terminals.get() === before) terminals.set(all);
}

onEvent((event) => {
  if (event.type === "reset") void load();
  if (event.type === "terminals") terminals.set(event.value);
});
