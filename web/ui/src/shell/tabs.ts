// The open conversations, which this browser remembers.

import { navigate } from "wouter/use-browser-location";
import { stored } from "../lib/store";
import { conversationPath } from "../routes";
import { heir, withTab } from "./tabs.logic";

export const tabs = stored<readonly string[]>("pan.tabs", []);

export function openTab(id: string): void {
  if (id !== passing) passing = undefined;
  tabs.set(withTab(tabs.get(), id));
}

/** Opens a conversation in the tab of the last one passed through, so that walking a list leaves one. */
export function passThrough(id: string): void {
  if (!tabs.get().includes(id)) {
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

let passing: string | undefined;
