// What the page knows of the open conversations beyond their timelines, kept current by events.

import { replaceEqualDeep } from "@tanstack/react-query";
import { useCallback, useRef, useSyncExternalStore } from "react";
import { call, onEvent } from "./client";
import { grown, replaced, type Growth } from "./live.logic";
import type { Live } from "./types";

/**
 * A conversation's `Live`, or a part of it; undefined until it has loaded.
 *
 * The caller draws again only when what `select` gives changes in value.
 */
export function useLive(id: string): Live | undefined;
export function useLive<T>(id: string, select: (live: Live) => T): T | undefined;
export function useLive(id: string, select: (live: Live) => unknown = (live) => live): unknown {
  const last = useRef<unknown>(undefined);
  return useWatch(id, (watch) => {
    const part = watch?.live && select(watch.live);
    // An equal part keeps its identity, and a changed one that of each member.
    if (replaceEqualDeep(last.current, part) !== last.current) last.current = part;
    return last.current;
  });
}

/** Why a conversation's `Live` could not be loaded. */
export function useLiveError(id: string): Error | undefined {
  return useWatch(id, (watch) => watch?.error);
}

/** The `Live` of a conversation that is on the page, for an event handler. */
export function currentLive(id: string): Live | undefined {
  return watches.get(id)?.live;
}

/** Asks for a conversation's `Live` again. */
export function reloadLive(id: string): void {
  void watches.get(id)?.load();
}

class Watch {
  live?: Live;
  error?: Error;
  readonly listeners = new Set<() => void>();
  readonly #id: string;
  /** The events heard while a request is under way, whose answer may be older than they are. */
  #heard?: (Live | Growth)[];

  constructor(id: string) {
    this.#id = id;
    void this.load();
  }

  async load(): Promise<void> {
    const heard: (Live | Growth)[] = (this.#heard = []);
    const answer = await call({ type: "live", id: this.#id }).catch((error: Error) => error);
    if (this.#heard !== heard) return;
    this.#heard = undefined;
    if (answer instanceof Error) {
      this.error = answer;
      return this.#announce();
    }
    // Revisions start again when the node does.
    this.live &&= { ...this.live, revision: -1 };
    for (const change of [answer, ...heard]) this.hear(change);
  }

  hear(change: Live | Growth): void {
    if (this.#heard) return void this.#heard.push(change);
    const live =
      "drafts" in change ? replaced(this.live, change) : this.live && grown(this.live, change);
    if (!live) return void this.load();
    this.live = live;
    this.error = undefined;
    this.#announce();
  }

  #announce(): void {
    for (const listener of this.listeners) listener();
  }
}

const watches = new Map<string, Watch>();

onEvent((event) => {
  if (event.type === "reset") for (const watch of watches.values()) void watch.load();
  if (event.type === "live" || event.type === "text")
    watches.get(event.value.conversation)?.hear(event.value);
});

function useWatch<T>(id: string, read: (watch: Watch | undefined) => T): T {
  const subscribe = useCallback(
    (listener: () => void) => {
      const watch = watches.get(id) ?? new Watch(id);
      watches.set(id, watch);
      watch.listeners.add(listener);
      return () => {
        watch.listeners.delete(listener);
        // A component that replaces another subscribes just after that one has left.
        queueMicrotask(() => {
          if (watch.listeners.size === 0 && watches.get(id) === watch) watches.delete(id);
        });
      };
    },
    [id],
  );
  return useSyncExternalStore(subscribe, () => read(watches.get(id)));
}
