// The commands that can run just now, for the palette and for shortcuts.

import { useEffect, useEffectEvent } from "react";
import { preferences } from "../api/preferences";
import { inLayer, isComposing, isTaken, isTyping } from "../lib/keys";
import { Store } from "../lib/store";
import { catalog, type CommandId } from "./catalog";
import { boundTo, isBare, spell } from "./keys.logic";

export interface Command {
  id: CommandId;
  title: string;
  run: () => unknown;
}

export const isMac = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** In the order they were offered; of two with one id, the later runs. */
export const offered = new Store<readonly Command[]>([]);

/** Offers a command while the component is mounted and `when` holds. */
export function useCommand(command: {
  id: CommandId;
  run: () => unknown;
  when?: boolean;
  title?: string;
}): void {
  const { id, when = true, title = catalog[id].title } = command;
  const run = useEffectEvent(command.run);
  useEffect(() => {
    if (!when) return undefined;
    const own: Command = { id, title, run: () => run() };
    offered.set([...offered.get(), own]);
    return () => offered.set(offered.get().filter((other) => other !== own));
  }, [id, title, when]);
}

/** The command that a key runs, of those on offer. A bare key runs none while the user types. */
export function commandFor(event: KeyboardEvent): Command | undefined {
  const keys = spell(event, isMac);
  if (!keys || (isBare(keys) && (isTyping(event) || inLayer()))) return undefined;
  const ids = boundTo(keys, preferences.get().shortcuts);
  return offered.get().findLast(({ id }) => ids.includes(id));
}

/** Starts running commands by their keys. */
export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || isComposing(event) || isTaken(event)) return;
    const command = commandFor(event);
    if (!command) return;
    // Under a dialog it does not run, and the browser's own use of the keys is not wanted either.
    event.preventDefault();
    if (inLayer()) return;
    // A held key walks a list, and must not also archive all of it.
    if (!event.repeat || command.id.startsWith("go.")) command.run();
  });
}
