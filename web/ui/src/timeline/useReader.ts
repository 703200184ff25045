import { useEffect, useMemo } from "react";
import { useHistoryState } from "wouter/use-browser-location";
import { call, onEvent } from "../api/client";
import type { Window } from "../api/types";
import type { Place } from "../routes";
import { Reader } from "./reader";

const PAGE = 100;

/** A live reader of a conversation, opened anew at `place` on every visit to it. */
export function useReader(
  id: string,
  { item, subagent = null, branch }: Place,
): { reader: Reader; key: string } {
  const key = JSON.stringify([id, subagent, branch, item, useHistoryState()]);
  const opened = useMemo(() => {
    const fetch = async (window: Window) => {
      const page = await call({
        type: "timeline",
        id: branch ? `${id}@${branch}` : id,
        subagent,
        window,
        limit: PAGE,
        whole: false,
      });
      // Between frames the virtualiser may await a scroll event, and would draw the wrong rows.
      if (window.at === "before") await new Promise(requestAnimationFrame);
      return page;
    };
    return { reader: new Reader(fetch, item ?? undefined), key };
  }, [id, subagent, branch, item, key]);

  useEffect(() => {
    if (branch) return;
    void opened.reader.update();
    return onEvent((event) => {
      if (event.type === "items" && event.value.conversation === id && !subagent)
        void opened.reader.add(event.value.after, event.value.items);
      const changed = event.type === "conversations" && event.value.some((row) => row.id === id);
      if (changed || event.type === "reset") void opened.reader.update();
    });
  }, [id, subagent, branch, opened]);
  return opened;
}
