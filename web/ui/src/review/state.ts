// What the node says of a conversation's changes, and what the reader has open of them.

import { useQuery } from "@tanstack/react-query";
import { call, onEvent } from "../api/client";
import { queries, refresh } from "../api/queries";
import type { Comparison, Conversation, Diff, Turn } from "../api/types";
import { Store, stored, useStore } from "../lib/store";
import { drivable } from "../remote/machine";
import { showTimeline } from "../terminal/views";
import type { Comment } from "./comments.logic";

/** What the diff panel shows; a range that is still empty asks for one. */
export interface Opened {
  of: Comparison;
  /** The file to begin at. */
  file?: string;
}

export const layout = stored<"unified" | "split">("pan.review.layout", "unified");

/** The revert that waits to be confirmed. */
export const reverting = new Store<{ id: string; turn: number } | null>(null);

export function useOpenedReview(id: string): Opened | undefined {
  return useStore(opened, (all) => all[id]);
}

/** Opens the diff panel, or closes it. */
export function review(id: string, what: Opened | undefined): void {
  if (what) showTimeline(id);
  opened.set({ ...opened.get(), [id]: what });
}

/** A conversation's turns, live. */
export function useTurns({ id, turns, state }: Conversation): readonly Turn[] {
  const { data } = useQuery({
    // A turn with no checkpoint ends without an event of its own.
    queryKey: ["turns", id, turns, state === "running"],
    queryFn: () => call({ type: "turns", id }),
    placeholderData: (last, query) => (query?.queryKey[1] === id ? last : undefined),
    gcTime: 0,
  });
  return data ?? NO_TURNS;
}

/** The files that differ. Only a turn's never change. */
export function useDiff(id: string, of: Comparison, enabled = true) {
  return useQuery({
    queryKey: [of.is === "turn" ? "turn" : "changes", id, of],
    queryFn: () => call({ type: "diff", id, of }),
    staleTime: ({ state }) => (of.is === "turn" && !isPartial(state.data) ? Infinity : 0),
    enabled,
  });
}

/** What there is to commit and to push, if the conversation can be driven from here. */
export function useOutgoing(row: Conversation) {
  const { id } = row;
  return useQuery({
    queryKey: ["changes", id, "outgoing"],
    queryFn: () => call({ type: "outgoing", id }),
    staleTime: 0,
    enabled: drivable(row),
  }).data;
}

/** The comments that have not been sent, which outlive a reload. */
export function useComments(id: string): readonly Comment[] {
  return useStore(comments, (all) => all[id] ?? NO_COMMENTS);
}

export function changeComments(id: string, change: (all: readonly Comment[]) => Comment[]): void {
  const { [id]: own = [], ...others } = comments.get();
  const next = change(own);
  comments.set(next.length > 0 ? { ...others, [id]: next } : others);
}

const NO_TURNS: readonly Turn[] = [];
const NO_COMMENTS: readonly Comment[] = [];

const opened = new Store<Record<string, Opened | undefined>>({});
const comments = stored<Record<string, Comment[]>>("pan.review.comments", {});

onEvent((event) => {
  if (!["reset", "asides", "projects"].includes(event.type)) return;
  const id = event.type === "asides" ? [event.value] : [];
  for (const name of ["turns", "changes"]) void refresh([name, ...id]);
  void queries.invalidateQueries({
    queryKey: ["turn", ...id],
    predicate: ({ state }) => state.status === "error" || isPartial(state.data as Diff | undefined),
  });
});

/** It lacks what a clone or a fetch of the project would bring. */
function isPartial(diff: Diff | undefined): boolean {
  return diff?.files.some(({ opaque }) => opaque === "missing") ?? false;
}
