// ↑ and ↓ in the composer: what was sent from this browser, and the conversation's latest prompts.

import { useRef, type KeyboardEvent } from "react";
import { call } from "../api/client";
import { stored } from "../lib/store";
import type { Draft } from "./drafts";
import { recallable, remembered, type Said } from "./history.logic";

const history = stored<Said[]>("pan.history", []);

/** Adds what a draft says now to its history. */
export function record({ key, contents }: Draft): void {
  history.set(remembered(history.get(), { key, text: contents.get().text, at: Date.now() }));
}

/** Gives a handler for ↑ and ↓. It acts only on an empty field or an unedited entry, so loses nothing. */
export function useRecall(draft: Draft, conversation?: string) {
  const walk = useRef({ texts: [""], at: 0 });
  return async (event: KeyboardEvent<HTMLTextAreaElement>) => {
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    const up = event.key === "ArrowUp";
    const beyond = up ? value.slice(0, selectionStart) : value.slice(selectionEnd);
    const browsing = value !== "" && value === walk.current.texts[walk.current.at];
    if (browsing ? beyond.includes("\n") : value !== "" || !up) return;
    event.preventDefault();
    if (!browsing) {
      const own = history.get().filter(({ key }) => key === draft.key);
      const prompts = conversation ? await latestPrompts(conversation).catch(() => []) : [];
      if (draft.contents.get().text !== "") return;
      walk.current = { texts: ["", ...recallable([...own, ...prompts])], at: 0 };
    }
    const at = walk.current.at + (up ? 1 : -1);
    const text = walk.current.texts[at];
    if (text === undefined) return;
    walk.current.at = at;
    draft.edit({ text });
  };
}

async function latestPrompts(id: string): Promise<Said[]> {
  const window = { at: "last" } as const;
  const page = await call({
    type: "timeline",
    id,
    subagent: null,
    window,
    limit: 200,
    whole: false,
  });
  return page.items
    .filter(({ kind, cut, sender }) => kind === "user" && !cut && !sender)
    .map(({ text, at }) => ({ key: id, text, at: Date.parse(at ?? "") || 0 }))
    .toReversed();
}
