// Unsent messages. They stay in this browser, and outlast a reload and a send that fails.

import type { Message } from "../api/types";
import { Store } from "../lib/store";
import { imageTypeOf } from "./attachments.logic";
import { dropBytes } from "./bytes";
import { isBlank, joined, NOTHING, parsed, withQuote, type Contents } from "./draft.logic";

const PREFIX = "pan.draft.";

/** The draft of a conversation, or of a page that begins one. */
export function draftOf(key: string): Draft {
  const draft = drafts.get(key) ?? new Draft(key);
  drafts.set(key, draft);
  return draft;
}

/** Adds a block quote to a conversation's draft, and puts the caret under it. */
export function quote(id: string, text: string): void {
  const draft = draftOf(id);
  draft.edit({ text: withQuote(draft.contents.get().text, text) });
  draft.focus();
}

export class Draft {
  readonly key: string;
  readonly contents: Store<Contents>;
  /** Its field should take the focus, now or when it is next drawn. */
  readonly wanted = new Store(false);
  /** What has left the field but may not have reached the node, and so is still stored. */
  readonly #leaving = new Set<Contents>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(key: string) {
    this.key = key;
    this.contents = new Store(parsed(localStorage.getItem(PREFIX + key)));
  }

  edit(change: Partial<Contents>): void {
    this.contents.set({ ...this.contents.get(), ...change });
    this.#store();
  }

  focus(): void {
    this.wanted.set(true);
  }

  /** Removes the attachments that `unwanted` picks, and their bytes. */
  detach(unwanted: (file: Contents["files"][number]) => unknown): void {
    const { files } = this.contents.get();
    this.edit({ files: files.filter((file) => !unwanted(file)) });
    dropBytes(files.filter(unwanted));
  }

  /** Puts messages that the node gave back in front of what is being written. */
  restore(messages: Message[]): void {
    const parts = messages.map(({ text, attachments }) => ({
      text,
      files: attachments.map(({ name }) => ({
        id: crypto.randomUUID(),
        name,
        image: imageTypeOf(name),
        holder: this.key,
      })),
    }));
    this.edit(joined([...parts, this.contents.get()]));
    this.focus();
  }

  /** Moves everything to the end of another draft. */
  moveTo(other: Draft): void {
    other.edit(joined([other.contents.get(), this.contents.get()]));
    this.edit(NOTHING);
    other.focus();
  }

  /** Empties the field at once, delivers after any earlier delivery, and refills it on a failure. */
  async send<T>(deliver: (contents: Contents) => Promise<T>): Promise<T> {
    const contents = this.contents.get();
    this.#leaving.add(contents);
    this.edit(NOTHING);
    const delivery = this.#last.then(() => deliver(contents));
    this.#last = delivery.catch(() => null);
    try {
      const outcome = await delivery;
      dropBytes(contents.files);
      return outcome;
    } catch (error) {
      this.contents.set(joined([contents, this.contents.get()]));
      throw error;
    } finally {
      this.#leaving.delete(contents);
      this.#store();
    }
  }

  #store(): void {
    const all = joined([...this.#leaving, this.contents.get()]);
    try {
      if (isBlank(all)) localStorage.removeItem(PREFIX + this.key);
      else localStorage.setItem(PREFIX + this.key, JSON.stringify(all));
    } catch {
      // With the storage full, the draft still lasts as long as the page.
    }
  }
}

const drafts = new Map<string, Draft>();

addEventListener("storage", ({ key, newValue }) => {
  if (key?.startsWith(PREFIX)) drafts.get(key.slice(PREFIX.length))?.contents.set(parsed(newValue));
});
