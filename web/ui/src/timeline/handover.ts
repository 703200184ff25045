// Joins a timeline's items and its drafts, so that each message is there once, all the time.
//
// The two arrive apart, and from another machine in either order. So a draft is hidden once its item
// is there, and outstays the node's word until that item comes or `forget` gives up on it.

import type { Draft, Item } from "../api/types";

/** An item, or a draft in the shape of one. */
export interface Entry extends Item {
  draft?: boolean;
}

interface Held {
  draft: Draft;
  entry: Entry;
  /** The timeline's last item when the draft appeared. */
  since?: string;
  gone: boolean;
  /** The entry as it stood when an item that came first was found to be its like. */
  overtaken?: Entry;
}

export class Handover {
  #held: Held[] = [];
  #serial = 0;
  /** The draft that each item took over from. */
  readonly #heirs = new Map<string, string>();

  /** A name for an entry that lasts from its draft to its item. */
  keyOf = ({ id }: Entry): string => this.#heirs.get(id) ?? id;

  /** The drafts to draw after `items`, which reach the timeline's end. */
  pending(items: readonly Item[], drafts: readonly Draft[]): Entry[] {
    this.#take(drafts, items.at(-1)?.id);
    const pending: Entry[] = [];
    for (const held of this.#held) {
      const newTurn = pending.some(isPrompt);
      if (!this.#landed(held, items, newTurn) && isWorthDrawing(held)) pending.push(held.entry);
    }
    return pending;
  }

  /** Gives a function that drops the drafts which have left by now, if any have. */
  forget(): (() => void) | undefined {
    const gone = new Set(this.#held.filter((held) => held.gone));
    if (gone.size === 0) return undefined;
    return () => void (this.#held = this.#held.filter((held) => !gone.has(held)));
  }

  #take(drafts: readonly Draft[], since: string | undefined): void {
    const fresh = new Map(drafts.map((draft) => [draft.key, draft]));
    for (const held of this.#held) {
      const draft = held.gone ? undefined : fresh.get(held.draft.key);
      if (!draft) held.gone = true;
      else {
        fresh.delete(draft.key);
        if (draft !== held.draft) Object.assign(held, shaped(draft, held.entry.id));
      }
    }
    for (const draft of fresh.values())
      this.#held.push({ ...shaped(draft, `draft ${++this.#serial}`), since, gone: false });
  }

  #landed(held: Held, items: readonly Item[], newTurn: boolean): boolean {
    const { entry, since, gone } = held;
    if (isProgress(entry)) return false;
    if (held.overtaken === entry) return true;
    const isFree = ({ id }: Item) => (this.#heirs.get(id) ?? entry.id) === entry.id;
    const start = items.findLastIndex(({ id }) => id === since) + 1;
    const newer = items.slice(start).filter((item) => isFree(item) && isSameKind(entry, item));
    // An agent may record other words than it streamed.
    const heir =
      newer.find((item) => isLike(entry, item)) ??
      newer.find((item) => gone && !(entry.call && item.call));
    if (heir) this.#heirs.set(heir.id, entry.id);
    if (heir || newTurn) return heir !== undefined;

    // The item may have come first, in this turn; the same words in an earlier one are not it.
    const older = items.findLastIndex(isTyped(entry) ? (item) => !isTyped(item) : isPrompt);
    const isOvertaken = items
      .slice(older + 1, start)
      .some((item) => isFree(item) && isSameKind(entry, item) && isLike(entry, item));
    if (isOvertaken) held.overtaken = entry;
    return isOvertaken;
  }
}

/** It tells what a subagent is doing, and never becomes an item. */
export function isProgress({ draft, kind, call }: Entry): boolean {
  return draft === true && kind === "notice" && call !== undefined;
}

function shaped(draft: Draft, id: string): Pick<Held, "draft" | "entry"> {
  return { draft, entry: { ...draft, id, at: null, draft: true } };
}

function isWorthDrawing({ entry, gone }: Held): boolean {
  if (isProgress(entry)) return !gone;
  return entry.kind === "tool" || /\S/.test(entry.text) || entry.attachments !== undefined;
}

function isTyped({ kind }: Item): boolean {
  return kind === "user" || kind === "command";
}

function isPrompt(item: Item): boolean {
  return isTyped(item) && !item.steering;
}

function isSameKind(draft: Item, item: Item): boolean {
  return draft.kind === item.kind || (isTyped(draft) && isTyped(item));
}

function isLike(draft: Item, item: Item): boolean {
  if (draft.call && item.call) return draft.call === item.call;
  const [written, recorded] = [draft.text.trim(), item.text.trim()];
  return recorded.startsWith(written) || (item.cut === true && written.startsWith(recorded));
}
