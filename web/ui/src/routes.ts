// Addresses within the dashboard.

import { useRoute } from "wouter";
import { navigate } from "wouter/use-browser-location";

/** Where on a conversation to open; its end by default. */
export interface Place {
  item?: string | null;
  subagent?: string | null;
  /** The version at which a branch that was left ends. */
  branch?: string | null;
}

/** The address of a conversation, or of a place in it. */
export function conversationPath(id: string, { item, subagent, branch }: Place = {}): string {
  const query = new URLSearchParams({
    ...(subagent && { subagent }),
    ...(branch && { branch }),
    ...(item && { item }),
  });
  return `/conversations/${encodeURIComponent(id)}${query.size > 0 ? `?${query}` : ""}`;
}

/** Goes to a place; the new history state makes the timeline return even if it was opened there. */
export function jumpTo(id: string, place: Place): void {
  navigate(conversationPath(id, place), { state: Date.now() });
}

/** The conversation that the address names, if it names one. */
export function useOpenId(): string | undefined {
  const id = useRoute("/conversations/:id")[1]?.id;
  return id === "new" ? undefined : id;
}
