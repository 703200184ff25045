// The time, to within what ages and snoozes need.

import { Store } from "./store";

export const now = new Store(Date.now());

setInterval(() => now.set(Date.now()), 20_000);
