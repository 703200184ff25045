// The Inbox's rows, live, and which of them is selected.

import { useMemo } from "react";
import { navigate } from "wouter/use-browser-location";
import { known } from "../api/queries";
import type { Conversation } from "../api/types";
import { isTyping } from "../lib/keys";
import { now } from "../lib/now";
import { Store, useStore } from "../lib/store";
import { byUrgency, needsUser } from "./inbox.logic";

/** The selected row, which outlasts a visit to it; `index` stands in once the row has gone. */
export const selection = new Store({ id: "", index: 0 });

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
  if (id) selection.set({ ...selection.get(), id });
  else if (isTyping(event)) return (event.target as HTMLElement).blur();
  if (location.pathname !== "/inbox") navigate("/inbox");
}
