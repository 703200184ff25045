// What the frame around every page shows.

import { Store, stored } from "../lib/store";

const narrow = matchMedia("(width < 760px)");

/** At phone width the sidebar is a drawer over the page. */
export const phone = new Store(narrow.matches);

export const drawerOpen = new Store(false);

export const sidebarHidden = stored("pan.sidebar-hidden", false);

/** The page's name, for the browser's tab. */
export const pageTitle = new Store("");

export function showSidebar(shown: boolean): void {
  if (phone.get()) drawerOpen.set(shown);
  else sidebarHidden.set(!shown);
}

narrow.addEventListener("change", () => {
  phone.set(narrow.matches);
  drawerOpen.set(false);
});

// The router announces its own navigations as `pushState`.
for (const move of ["pushState", "popstate"]) addEventListener(move, () => drawerOpen.set(false));
