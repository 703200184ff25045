// Whether the Inbox stays beside the other pages.

import { Store, stored } from "../lib/store";
import { wide } from "../shell/frame";

export const panelOpen = stored("pan.inbox-panel", false);

/** Asks the panel to take the focus, which it does not of itself, as after a reload. */
export const focusWanted = new Store(false);

export function showPanel(shown: boolean): void {
  panelOpen.set(shown);
  focusPanel();
}

/** Gives the panel the focus, if it is on the screen. */
export function focusPanel(): boolean {
  const shown = panelOpen.get() && wide.get() && location.pathname !== "/inbox";
  focusWanted.set(shown);
  return shown;
}
