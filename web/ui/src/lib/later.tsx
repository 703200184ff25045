// Components whose code is no part of the first bundle.

import { useEffect, useEffectEvent, useState, type ComponentType } from "react";
import { connection } from "../api/client";
import { Loading } from "../ui/Notices";
import { Store, useStore } from "./store";

const PREFETCH_MS = 600;

/**
 * A component that is fetched by `load`, or when it is first drawn.
 *
 * Unlike `lazy`, it is drawn as soon as it arrives: React holds back a suspended tree for 300 ms.
 */
export function later<P extends object>(fetch: () => Promise<ComponentType<P>>) {
  const loaded = new Store<{ Component: ComponentType<P> } | null>(null);
  const load = async () => loaded.get() ?? loaded.set({ Component: await fetch() });

  function Later(props: P) {
    const { Component } = useStore(loaded) ?? {};
    const online = useStore(connection) === "online";
    const [failure, setFailure] = useState<Error>();
    // A browser remembers a failed import, so none is tried while the node is away.
    useEffect(() => void (online && load().catch(setFailure)), [online]);
    if (failure) throw new Error("This part of the dashboard did not load.", { cause: failure });
    return Component ? <Component {...props} /> : <Loading />;
  }
  return Object.assign(Later, { load });
}

/** Fetches components before they are asked for, once the first page is drawn. */
export function usePrefetch(...parts: { load: () => Promise<unknown> }[]): void {
  const fetchAll = useEffectEvent(() => Promise.allSettled(parts.map((part) => part.load())));
  useEffect(() => {
    const timer = setTimeout(() => fetchAll(), PREFETCH_MS);
    return () => clearTimeout(timer);
  }, []);
}
