// What is in the sidebar's search field.

import { flushSync } from "react-dom";
import { Store } from "../lib/store";
import { showSidebar } from "../shell/frame";

export const SEARCH_FIELD = "search-field";

export const searchText = new Store("");

/** Brings the field into view and gives it the focus, with `text` in it. */
export function searchFor(text: string): void {
  flushSync(() => {
    showSidebar(true);
    searchText.set(text);
  });
  const field = document.getElementById(SEARCH_FIELD) as HTMLInputElement;
  field.focus();
  field.select();
}
