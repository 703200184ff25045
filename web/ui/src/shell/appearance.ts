// How this browser draws the dashboard.

import { stored } from "../lib/store";

export const theme = stored<"system" | "light" | "dark">("pan.theme", "system");

export const width = stored<"reading" | "wide">("pan.width", "reading");

export function flipTheme(): void {
  const systemDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const dark = theme.get() === "system" ? systemDark : theme.get() === "dark";
  theme.set(dark ? "light" : "dark");
}

/** Keeps the document's attributes, which the style sheet reads, equal to the settings. */
export function applyAppearance(): void {
  for (const [name, store] of Object.entries({ theme, width })) {
    const apply = () => (document.documentElement.dataset[name] = store.get());
    store.subscribe(apply);
    apply();
  }
}
