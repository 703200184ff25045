import { Store } from "./store";

/** Whether a media query holds, live. */
export function media(query: string): Store<boolean> {
  const list = matchMedia(query);
  const store = new Store(list.matches);
  list.addEventListener("change", () => store.set(list.matches));
  return store;
}
