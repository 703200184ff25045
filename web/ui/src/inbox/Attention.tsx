import { useEffect, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { useInboxLoaded } from "../api/queries";
import type { State } from "../api/types";
import { useCommand } from "../commands/commands";
import { attended } from "../lib/attention";
import { useStore } from "../lib/store";
import { conversationPath, useOpenId } from "../routes";
import { pageTitle } from "../shell/frame";
import { needsUser, sweep } from "./inbox.logic";
import { announce } from "./notifications";
import { useInbox, useWaiting } from "./useInbox";

/** On every page: the count in the browser's tab, notifications, and the jump to what waits. */
export function Attention() {
  useInboxLoaded();
  const [rows, waiting, open] = [useInbox(), useWaiting(), useOpenId()];

  const title = useStore(pageTitle);
  useEffect(() => {
    const count = waiting.length > 0 ? `(${waiting.length}) ` : "";
    document.title = `${count}${title && `${title} · `}pan`;
  }, [title, waiting.length]);

  const visited = useRef<string[]>([]);
  useCommand({
    id: "go.waiting",
    run: () => {
      const step = sweep(
        waiting.map(({ id }) => id),
        visited.current,
        open,
      );
      visited.current = step.visited;
      navigate(step.next ? conversationPath(step.next) : "/inbox");
    },
  });

  const states = useRef(new Map<string, State>());
  useEffect(() => {
    for (const row of rows) {
      // A row that is new to the page, as on loading or pairing, is no news.
      const changed = (states.current.get(row.id) ?? row.state) !== row.state;
      const watched = row.id === open && attended.get();
      if (changed && !watched && row.state !== "running" && needsUser(row, Date.now()))
        announce(row);
    }
    states.current = new Map(rows.map(({ id, state }) => [id, state]));
  }, [rows, open]);

  return null;
}
