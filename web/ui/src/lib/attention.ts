// Whether the user is looking at this page.

import { Store } from "./store";

// A window behind another can still count as visible, so it needs the focus too.
const look = () => document.visibilityState === "visible" && document.hasFocus();

export const attended = new Store(look());

for (const change of ["focus", "blur", "visibilitychange"])
  addEventListener(change, () => attended.set(look()));
