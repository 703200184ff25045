import { useEffect } from "react";
import { connection } from "../api/client";
import type { Conversation } from "../api/types";
import { file } from "../conversation/actions";
import { attended } from "../lib/attention";
import { useStore } from "../lib/store";
import { drawerOpen } from "../shell/frame";

/** Tells every machine that the conversation was looked at, while it really is. */
export function useSeen({ id, state, woke, version }: Conversation): void {
  const [looking, covered] = [useStore(attended), useStore(drawerOpen)];
  const online = useStore(connection) === "online";
  // A turn that ends while the last one is being marked is a new version, and is marked too.
  const due = (state === "unseen" || woke) && looking && !covered && online && version;
  useEffect(() => {
    // The user did not ask for this, and after a failure the row only stays as it is.
    if (due) file(id, { what: "seen" }).catch(() => {});
  }, [id, due]);
}
