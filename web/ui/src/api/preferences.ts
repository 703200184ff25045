// The settings that every machine shares, kept current by the node's events.

import { Store, useStore } from "../lib/store";
import { call, onEvent } from "./client";
import type { Preference, Preferences } from "./types";

/** The defaults, until the node has answered. */
export const preferences = new Store<Preferences>({
  rules: "",
  project_rules: {},
  notes: {},
  tasks: {},
  shortcuts: {},
  enter_steers: false,
  auto_archive_on_merge: false,
});

/** Whether `preferences` are the node's, or why not. An editor waits for that. */
export const preferencesLoaded = new Store<boolean | Error>(false);

export function usePreferences(): Preferences {
  return useStore(preferences);
}

/** Changes one of them, on every machine. */
export async function prefer(preference: Preference): Promise<void> {
  await take(call({ type: "prefer", preference }));
}

export function loadPreferences(): Promise<void> {
  return take(call({ type: "preferences" })).catch(preferencesLoaded.set);
}

/** Starts applying the node's events. */
export function followPreferences(): void {
  onEvent((event) => {
    if (event.type === "reset") void loadPreferences();
    if (event.type !== "preferences") return;
    heard += 1;
    preferences.set(event.value);
  });
}

let heard = 0;

async function take(answer: Promise<Preferences>): Promise<void> {
  const before = heard;
  const value = await answer;
  // Every change is also told by an event, so one that came meanwhile is never the older for long.
  if (heard === before) preferences.set(value);
  preferencesLoaded.set(true);
}
