// The rows of a timeline: messages, asides, and the work between them folded into shelves.

import type { Aside, Turn } from "../api/types";
import { groupBy } from "../lib/group.logic";
import { isProgress, type Entry } from "./handover";

/** An entry; for a tool call, with what it gave. */
export interface Step {
  is: "entry";
  key: string;
  item: Entry;
  result?: Entry;
  /** What its subagent is doing. */
  progress?: Entry;
  /** It hangs under a shelf. */
  shelved?: boolean;
}

/** The head of a run of work. Those of its steps that show are the rows after it. */
export interface Shelf {
  is: "shelf";
  key: string;
  steps: Step[];
  open: boolean;
  /** No message follows it. */
  last: boolean;
}

/** A conversation that was made from this one, and the item that it was made at. */
export interface Child {
  id: string;
  after: string | null;
}

export type Row =
  | Step
  | Shelf
  | { is: "aside"; key: string; aside: Aside }
  | { is: "child"; key: string; id: string }
  | { is: "turn"; key: string; turn: Turn };

export interface View {
  keyOf: (entry: Entry) => string;
  asides: readonly Aside[];
  /** Each that has ended gets a row, unless it is known to have changed nothing. */
  turns?: readonly Turn[];
  children?: readonly Child[];
  /** The entries do not begin at the timeline's start. */
  earlier: boolean;
  /** The keys of the shelves that the reader has opened or closed. */
  flipped: ReadonlySet<string>;
  /** The item whose shelf is open at first. */
  target?: string;
}

export function timelineRows(entries: readonly Entry[], view: View): Row[] {
  const rows: Row[] = [];
  let work: Step[] = [];
  for (const row of inOrder(entries, view)) {
    if (row.is === "entry" && ["tool", "result", "reasoning"].includes(row.item.kind)) {
      work.push(row);
      continue;
    }
    if (work.length > 0) shelve(rows, work, view, false);
    work = [];
    rows.push(row);
  }
  shelve(rows, work, view, true);
  return rows;
}

/** The row shows this item. */
export function holds(row: Row, id: string | undefined): boolean {
  return id !== undefined && row.is === "entry" && (row.item.id === id || row.result?.id === id);
}

/** The tools with which the agents ask the user. */
const ASKING = new Set(["AskUserQuestion", "request_user_input", "ask_user", "question"]);

/** Why a step stays in view while its shelf is closed, if it does. */
export function pinOf({ item, result, progress }: Pick<Step, "item" | "result" | "progress">) {
  if (item.subagent || result?.subagent || progress !== undefined) return "subagent";
  if (item.images || result?.images) return "capture";
  if (ASKING.has(item.name ?? "")) return "question";
  if (item.format === "markdown" && /plan/i.test(item.name ?? "")) return "plan";
  return item.format === "diff" && !result?.failed ? "file" : undefined;
}

/** The step that a shelf is at: its newest call without a result, or else its last. */
export function currentOf(steps: readonly Step[]): Step | undefined {
  const isUnanswered = ({ item, result }: Step) =>
    item.kind === "tool" && (!result || result.draft);
  return steps.findLast(isUnanswered) ?? steps.at(-1);
}

/** A shelf's tools by name, such as "Read ×3, Bash". */
export function toolsOf(steps: readonly Step[]): string {
  const uses = new Map<string, number>();
  for (const { item } of steps)
    if (item.kind === "tool" && item.name) uses.set(item.name, (uses.get(item.name) ?? 0) + 1);
  return [...uses].map(([name, times]) => (times > 1 ? `${name} ×${times}` : name)).join(", ");
}

/** Folds each result into its call; one whose call is not loaded keeps a row of its own. */
function inOrder(entries: readonly Entry[], view: View): Row[] {
  const { keyOf, asides, turns = [], children = [], earlier } = view;
  const rows: Row[] = [];
  const ends = new Map(turns.filter(hasRow).map((turn) => [turn.last, turn]));
  const placed = groupBy([...asides.entries()], ([, aside]) => aside.after);
  const made = groupBy(children, ({ after }) => after);
  const addAsides = (after: string | null) => {
    for (const [index, aside] of placed.get(after) ?? [])
      rows.push({ is: "aside", key: `aside ${index}`, aside });
    for (const { id } of made.get(after) ?? []) rows.push({ is: "child", key: `child ${id}`, id });
  };
  if (!earlier) addAsides(null);
  const calls = new Map<string | undefined, Step>();
  let hasCalled = false;
  for (const item of entries) {
    if (item.kind === "user" && !item.steering) hasCalled = false;
    hasCalled ||= item.kind === "tool" || item.kind === "result";
    const caller = calls.get(item.call);
    if (isProgress(item)) {
      if (caller) caller.progress = item;
    } else if (item.kind === "result" && caller && !caller.result) caller.result = item;
    else {
      const step: Step = { is: "entry", key: keyOf(item), item };
      rows.push(step);
      if (item.kind === "tool" && item.call) calls.set(item.call, step);
    }
    const turn = ends.get(item.id);
    // With no call, a turn changed nothing that a checkpoint is missed for.
    if (turn && (hasCalled || turn.checkpoint !== "neither"))
      rows.push({ is: "turn", key: `turn ${turn.turn}`, turn });
    if (placed.size + made.size > 0) addAsides(item.id);
  }
  return rows;
}

function hasRow({ checkpoint, changed, undoable }: Turn): boolean {
  return checkpoint === "both" ? changed || undoable : checkpoint !== "running";
}

function shelve(rows: Row[], steps: Step[], { flipped, target }: View, last: boolean): void {
  const [first] = steps;
  const before = rows.at(-1);
  // What a command such as /compact printed is no work of the agent's.
  const plain = before?.is === "entry" && before.item.kind === "command" ? "result" : "reasoning";
  if (!first || steps.every(({ item }) => item.kind === "reasoning" || item.kind === plain)) {
    for (const step of steps) rows.push(step);
    return;
  }
  // Earlier history can put steps before the one that the reader knew the shelf by.
  const known = flipped.size > 0 ? steps.find(({ key }) => flipped.has(`shelf ${key}`)) : undefined;
  const open = (known !== undefined) !== steps.some((step) => holds(step, target));
  rows.push({ is: "shelf", key: `shelf ${(known ?? first).key}`, steps, open, last });
  for (const step of steps) if (open || pinOf(step)) rows.push({ ...step, shelved: true });
}
