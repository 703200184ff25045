// What the frame around every page shows.

import { media } from "../lib/media";
import { Store, stored } from "../lib/store";

/** At phone width the sidebar is a drawer over the page. */
export const phone = media("(width < 760px)");

/** There is room for a panel beside the sidebar and the page. */
export const wide = media("(width >= 1100px)");

export const drawerOpen = new Store(false);

export const sidebarHidden = stored("pan.sidebar-hidden", false);

/** The page's name, for the browser's tab. */
export const pageTitle = new Store("");

export function showSidebar(shown: boolean): void {
  if (phone.get()) drawerOpen.set(shown);
  else sidebarHidden.set(!shown);
}

phone.subscribe(() => drawerOpen.set(false));

// The router announces its own navigations as `pushState`.
for (const move of ["pushState", "popstate"]) addEventListener(move, () => drawerOpen.set(false));
