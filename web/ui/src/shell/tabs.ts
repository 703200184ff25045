// The open conversations, which this browser remembers.

import { navigate } from "wouter/use-browser-location";
import { known } from "../api/queries";
import { stored } from "../lib/store";
import { conversationPath } from "../routes";
import { tell } from "../ui/Toasts";
import { heir, trimmed, withTab } from "./tabs.logic";

export const tabs = stored<readonly string[]>("pan.tabs", []);

export function openTab(id: string): void {
  if (id !== passing) passing = undefined;
  tabs.set(withTab(tabs.get(), id));
  makeRoom();
}

/** Closes the oldest tabs if there are too many, but neither the page's nor a locked one. */
export function makeRoom(): void {
  tabs.set(trimmed(tabs.get(), (id) => location.pathname === conversationPath(id) || isLocked(id)));
}

/** Opens a conversation in the tab of the last one passed through, so that walking a list leaves one. */
export function passThrough(id: string): void {
  if (!tabs.get().includes(id)) {
    if (passing && isLocked(passing)) passing = undefined;
    tabs.set(withTab(tabs.get(), id, passing));
    passing = id;
  }
  navigate(conversationPath(id));
}

/** Gives the tab of a short id, or of an agent's own, to the conversation that it stands for. */
export function resolveTab(alias: string, id: string): void {
  tabs.set(withTab(tabs.get(), id, alias).filter((tab) => tab !== alias));
}

/** Closes a tab, and leaves its conversation if that is the page. Its agent goes on. */
export function closeTab(id: string): void {
  const next = heir(tabs.get(), id);
  if (location.pathname === conversationPath(id))
    navigate(next ? conversationPath(next) : "/inbox");
  tabs.set(tabs.get().filter((tab) => tab !== id));
}

/** Closes a tab as the user asks, unless its conversation is locked. */
export function dismissTab(id: string): void {
  if (isLocked(id)) tell("Unlock the conversation to close its tab");
  else closeTab(id);
}

/** Undefined until the conversation's row is known. */
function isLocked(id: string): boolean | undefined {
  return known.get().find(({ row }) => row.id === id)?.row.locked;
}

let passing: string | undefined;
