// Holds a stretch of one timeline and extends it at either end.
//
// Requests run one at a time, each from the ends that the last one left, so the stretch never has
// a gap or a repeat.

import type { Item, Page, Window } from "../api/types";
import { Store } from "../lib/store";

export interface Stretch extends Omit<Page, "restarted"> {
  /** Goes up whenever the items are replaced instead of extended. */
  opening: number;
  /** The item that this opening began at; the end if absent. */
  anchor?: string;
  /** The item asked for is no longer on the timeline. */
  lost: boolean;
}

type Step = (now: Stretch | null) => Promise<Stretch> | Stretch | null;

export class Reader {
  readonly stretch = new Store<Stretch | null>(null);
  readonly error = new Store<Error | null>(null);
  #following: boolean;
  #fetch: (window: Window) => Promise<Page>;
  #first: Window;
  #queue: Promise<void>;
  #waiting = new Set<string>();

  constructor(fetch: (window: Window) => Promise<Page>, anchor?: string) {
    this.#fetch = fetch;
    this.#following = !anchor;
    this.#first = anchor ? { at: "around", item: anchor } : { at: "last" };
    // Asked for at once, so that the node reads while the rest of the page is drawn.
    this.#queue = this.#take(() => this.#open(this.#first));
  }

  /** The reader is at the end, and wants to stay there. */
  get following(): boolean {
    return this.#following;
  }

  follow(following: boolean): void {
    this.#following = following;
  }

  /** Takes in what was added, if the stretch reaches the end; opens again if that failed. */
  update = () =>
    this.#enqueue("update", async (now) => {
      if (!now) return this.#open(this.#first);
      if (now.later) return now;
      const next = await this.#extend(now, "after");
      // After a long absence, the newest matters more than the pages between.
      return next.later && this.#following ? this.#open({ at: "last" }) : next;
    });

  /** Takes in items that the node sent unasked, if they follow on; `update` fetches any others. */
  add = (after: string, items: Item[]) =>
    this.#enqueue(`add ${after}`, (now) =>
      now && !now.later && now.items.at(-1)?.id === after
        ? { ...now, items: now.items.concat(items) }
        : now,
    );

  earlier = () =>
    this.#enqueue("earlier", (now) => (now?.earlier ? this.#extend(now, "before") : now));

  later = () => this.#enqueue("later", (now) => (now?.later ? this.#extend(now, "after") : now));

  /** Leaves the stretch for the timeline's start or end. */
  jump = (at: "first" | "last") => this.#enqueue(at, () => this.#open({ at }));

  #enqueue(name: string, step: Step) {
    if (this.#waiting.has(name)) return this.#queue;
    this.#waiting.add(name);
    this.#queue = this.#queue.then(() => {
      this.#waiting.delete(name);
      return this.#take(step);
    });
    return this.#queue;
  }

  async #take(step: Step): Promise<void> {
    try {
      this.stretch.set(await step(this.stretch.get()));
      this.error.set(null);
    } catch (error) {
      this.error.set(error as Error);
    }
  }

  async #open(window: Window): Promise<Stretch> {
    const page = await this.#fetch(window);
    if (window.at === "around")
      return page.restarted ? { ...this.#begin(page), lost: true } : this.#begin(page, window.item);
    return this.#begin(page, window.at === "first" ? page.items[0]?.id : undefined);
  }

  async #extend(now: Stretch, at: "before" | "after"): Promise<Stretch> {
    const edge: Item | undefined = now.items.at(at === "before" ? 0 : -1);
    if (!edge) return this.#open({ at: "last" });
    const page = await this.#fetch({ at, item: edge.id });
    if (page.restarted) return this.#begin(page);
    const { conversation, items, earlier, later, before, after } = page;
    // An equal list keeps its identity, or every row would be drawn again for each new item.
    const subagents =
      page.subagents.join() === now.subagents.join() ? now.subagents : page.subagents;
    const same = { ...now, conversation, subagents };
    if (at === "before") return { ...same, items: items.concat(now.items), earlier, before };
    return {
      ...same,
      items: items.length > 0 ? now.items.concat(items) : now.items,
      later,
      after,
    };
  }

  #begin(page: Page, anchor?: string): Stretch {
    this.#following = !anchor;
    const now = this.stretch.get();
    // An empty timeline that fills keeps the drafts that it shows.
    const opening = now?.items.length === 0 ? now.opening : (now?.opening ?? 0) + 1;
    return { ...page, opening, anchor, lost: false };
  }
}
