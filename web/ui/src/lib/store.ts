// A value that lives outside React and that components can watch.

import { useSyncExternalStore } from "react";

export class Store<T> {
  #value: T;
  #listeners = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get = (): T => this.#value;

  set = (value: T): void => {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  };

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };
}

/** The store's current value, or a part of it; `select` must not build a new object. */
export function useStore<T>(store: Store<T>): T;
export function useStore<T, S>(store: Store<T>, select: (value: T) => S): S;
export function useStore<T>(store: Store<T>, select = (value: T): unknown => value): unknown {
  return useSyncExternalStore(store.subscribe, () => select(store.get()));
}

/** A store that outlives a reload and is shared by this browser's tabs. */
export function stored<T>(key: string, initial: T): Store<T> {
  const read = (): T => {
    try {
      const value = JSON.parse(localStorage.getItem(key) ?? "");
      const alike =
        typeof value === typeof initial && Array.isArray(value) === Array.isArray(initial);
      return value !== null && (alike || initial === null) ? value : initial;
    } catch {
      return initial;
    }
  };
  const store = new Store(read());
  const { set } = store;
  addEventListener("storage", (event) => event.key === key && set(read()));
  store.set = (value) => {
    set(value);
    try {
      localStorage.setItem(key, JSON.stringify(value));
    } catch {
      // With the storage full, the value still lasts as long as the page.
    }
  };
  return store;
}
