// What the page knows of the node, kept current by its events.

import { QueryClient, queryOptions, useQuery, type QueryKey } from "@tanstack/react-query";
import { coalesce } from "../lib/coalesce";
import { Store, useStore } from "../lib/store";
import { useMachine } from "../remote/machine";
import { call, onEvent } from "./client";
import { learn, onlyStreamed, projectsLeft, type Known } from "./known.logic";
import type { Conversation, Status } from "./types";

export const queries = new QueryClient({
  defaultOptions: {
    // The node is on loopback, so it answers while the browser believes itself offline.
    queries: { networkMode: "always", staleTime: Infinity, retry: false },
    mutations: { networkMode: "always" },
  },
});

/** The node's account of itself, once it has given one. */
export const status = new Store<Status | null>(null);

/** Every conversation that a request or an event has told of, newest first. */
export const known = new Store<readonly Known[]>([]);

/** How many of the newest conversations are fetched as the page loads. */
export const NEWEST = 50;

/** Every project, the most recently active first. */
export function useProjects() {
  return useQuery(projectsQuery);
}

/** The machine's agents, with what keeps each from running. */
export function useInstances() {
  const machine = useMachine();
  return useQuery({
    queryKey: ["instances", machine],
    queryFn: () => call({ type: "instances" }, machine),
    // An agent is installed or signed in outside pan, which no event tells of.
    staleTime: 10_000,
  });
}

/** Makes sure that `known` holds the whole Inbox, with its folds. */
export function useInboxLoaded() {
  return useQuery(inboxQuery);
}

/** Makes sure that `known` holds the newest `wanted` conversations of a project, or of all. */
export function useNewest(project: string | undefined, wanted: number) {
  return useQuery(newestQuery(project, wanted));
}

/** One conversation's row, live. */
export function useConversation(id: string) {
  const { error, refetch } = useQuery({
    queryKey: ["conversation", id],
    queryFn: () => fetchRows(async () => [await call({ type: "conversation", id })]),
  });
  return { conversation: useRow(id), error, refetch };
}

/** A row that is already known, live. */
export function useRow(id: string): Conversation | undefined {
  return useStore(known, (all) => all.find(({ row }) => row.id === id)?.row);
}

/** A conversation's bookmarks, live. */
export function useBookmarks(id: string) {
  return useQuery({ queryKey: ["bookmarks", id], queryFn: () => call({ type: "bookmarks", id }) });
}

/** Takes in rows that were true when `stamp` was drawn. */
export function remember(rows: Conversation[], stamp = ++clock): void {
  const left = projectsLeft(known.get(), rows);
  known.set(learn(known.get(), rows, stamp));
  // The rows behind one that left have moved up, so the next page would skip some.
  for (const project of left) {
    listed.delete(project);
    void refresh(["newest", project]);
  }
}

/** Takes in the rows that `ask` answers with, unless an event overtakes them. */
export async function fetchRows(ask: () => Promise<Conversation[]>): Promise<Conversation[]> {
  const stamp = ++clock;
  const rows = await ask();
  remember(rows, stamp);
  return rows;
}

/** Asks again, dropping any answer under way, which may predate the change. */
export async function refresh(queryKey: QueryKey): Promise<void> {
  await queries.cancelQueries({ queryKey });
  await queries.invalidateQueries({ queryKey });
}

/** Starts applying the node's events. */
export function follow(): void {
  onEvent((event) => {
    if (event.type === "reset") return void reload();
    if (event.type === "status") return status.set(event.value);
    if (event.type === "projects") return void refresh(["projects"]);
    if (event.type !== "conversations") return;
    for (const row of event.value) changed.set(row.id, row);
    applyChanges();
  });
}

let clock = 0;

/** How many rows of each list were fetched since the last reset; events supply the rest. */
let listed = new Map<string | undefined, number>();

const changed = new Map<string, Conversation>();

const projectsQuery = queryOptions({
  queryKey: ["projects"],
  queryFn: () => call({ type: "projects" }),
});

const inboxQuery = queryOptions({
  queryKey: ["inbox"],
  queryFn: () => fetchRows(() => call({ type: "inbox" })),
});

function newestQuery(project: string | undefined, wanted: number) {
  return queryOptions({
    queryKey: ["newest", project, wanted],
    queryFn: async () => {
      const [stamp, depths] = [++clock, listed];
      const offset = depths.get(project) ?? 0;
      if (offset >= wanted) return null;
      const filter = { project, offset, limit: wanted - offset };
      remember((await call({ type: "list", filter })).conversations, stamp);
      depths.set(project, Math.max(wanted, depths.get(project) ?? 0));
      return null;
    },
  });
}

const refreshProjects = coalesce(() => refresh(["projects"]), 500);

// An import tells of thousands of rows a second; the lists are sorted ten times in it at most.
const applyChanges = coalesce(() => {
  const rows = [...changed.values()];
  // Listing the projects counts every conversation, which a turn under way does not change.
  if (!onlyStreamed(known.get(), rows)) refreshProjects();
  remember(rows);
  for (const [key] of queries.getQueriesData({ queryKey: ["bookmarks"] })) {
    if (changed.has(String(key[1]))) void refresh(key);
  }
  changed.clear();
}, 100);

async function reload(): Promise<void> {
  const [stamp, before, depths] = [++clock, status.get(), new Map()];
  listed = depths;
  changed.clear();
  const live = [
    "inbox",
    "projects",
    "newest",
    "conversation",
    "bookmarks",
    "search",
    "instances",
    "defaults",
    "with-issue",
  ];
  const refreshed = Promise.all(live.map((name) => refresh([name])));
  if (!before) void refreshed.then(prefetch);
  const now = await call({ type: "status" }).catch(() => null);
  if (now && status.get() === before) status.set(now);
  await refreshed;
  // The old rows stayed on screen until now, so that reconnecting moves nothing.
  if (now && listed === depths) known.set(known.get().filter((entry) => entry.stamp > stamp));
}

/** The page is first drawn once it has the status, and would only then ask for these. */
function prefetch(): void {
  void queries.prefetchQuery(projectsQuery);
  void queries.prefetchQuery(inboxQuery);
  void queries.prefetchQuery(newestQuery(undefined, NEWEST));
}
