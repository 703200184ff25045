// The Inbox's rows, live, and which of them is selected.

import { useMemo } from "react";
import { navigate } from "wouter/use-browser-location";
import { known } from "../api/queries";
import type { Conversation } from "../api/types";
import { isTyping } from "../lib/keys";
import { now } from "../lib/now";
import { Store, useStore } from "../lib/store";
import { byUrgency, needsUser } from "./inbox.logic";
import { focusPanel } from "./panel";

/** The selected row, which outlasts a visit to it; `index` stands in once the row has gone. */
export const selection = new Store({ id: "", index: 0 });

/** Selects a conversation's row, if there is a conversation. */
export function select(id: string | undefined): void {
  if (id) selection.set({ ...selection.get(), id });
}

/** The most urgent first, and then the newest. */
export function useInbox(): Conversation[] {
  const all = useStore(known);
  return useMemo(() => byUrgency(all.flatMap(({ row }) => (row.inbox ? [row] : []))), [all]);
}

/** The rows that need the user. */
export function useWaiting(): Conversation[] {
  const [rows, time] = [useInbox(), useStore(now)];
  return useMemo(() => rows.filter((row) => needsUser(row, time)), [rows, time]);
}

/** What a tap of Esc does with nothing to close. Outside a conversation it first leaves a field. */
export function returnToInbox(event: KeyboardEvent): void {
  const id = /^\/conversations\/([^/]+)/.exec(location.pathname)?.[1];
  if (id) select(id);
  else if (isTyping(event)) return (event.target as HTMLElement).blur();
  if (!focusPanel() && location.pathname !== "/inbox") navigate("/inbox");
}
