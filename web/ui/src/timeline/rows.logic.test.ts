import { expect, test } from "vitest";
import { timelineRows, toolsOf } from "./rows.logic";

const item = (id, kind, call, more) => ({ id, kind, call, ...more });
const view = { keyOf: ({ id }) => id, asides: [], earlier: false, flipped: new Set() };
const sketch = (items, more) =>
  timelineRows(items, { ...view, ...more }).map(
    (row) => row.key + (row.result?.id ?? "") + (row.progress?.text ?? ""),
  );

test("results find their calls in any order, and none is dropped", () => {
  const items = [
    item("X", "result", "0"),
    item("a", "tool", "1"),
    item("b", "tool", "2"),
    item("B", "result", "2"),
    item("Y", "result", "2"),
    item("c", "assistant"),
    item("A", "result", "1"),
  ];
  expect(sketch(items)).toEqual(["shelf X", "c"]);
  expect(sketch(items, { target: "A" })).toEqual(["shelf X", "X", "aA", "bB", "Y", "c"]);
});

test("a command's output is not shelved", () => {
  expect(sketch([item("a", "command"), item("A", "result")])).toEqual(["a", "A"]);
});

test("a closed shelf keeps subagents, files, plans and captures in view", () => {
  const items = [
    item("r", "reasoning"),
    item("a", "tool", "1", { name: "Read" }),
    item("b", "tool", "2", { name: "Read" }),
    item("B", "result", "2", { images: 1 }),
    item("c", "tool", "3", { format: "diff" }),
    item("d", "tool", "4", { format: "diff" }),
    item("D", "result", "4", { failed: true }),
    item("e", "tool", "5", { name: "propose_plan", format: "markdown" }),
    item("E", "result", "5", { failed: true }),
    item("f", "tool", "6"),
    item("p", "notice", "6", { draft: true, text: "…" }),
  ];
  expect(sketch(items)).toEqual(["shelf r", "bB", "c", "eE", "f…"]);
  expect(toolsOf(timelineRows(items, view)[0].steps)).toBe("Read ×2, propose_plan");
});

test("a closed shelf keeps questions in view, dismissed ones too", () => {
  const items = [
    item("a", "tool", "1", { name: "Read" }),
    item("b", "tool", "2", { name: "AskUserQuestion" }),
    item("c", "tool", "3", { name: "ask_user" }),
    item("C", "result", "3", { failed: true }),
  ];
  expect(sketch(items)).toEqual(["shelf a", "b", "cC"]);
});

test("a shelf stays open when earlier steps join it, and thinking alone needs none", () => {
  const items = [item("a", "tool"), item("b", "tool"), item("c", "user"), item("d", "reasoning")];
  expect(sketch(items, { flipped: new Set(["shelf b"]) })).toEqual(["shelf b", "a", "b", "c", "d"]);
});

test("asides follow their items, and wait for those that are not loaded", () => {
  const items = [item("a", "user"), item("b", "assistant")];
  const asides = [{ after: null }, { after: "z" }, { after: "a" }];
  expect(sketch(items, { asides })).toEqual(["aside 0", "a", "aside 2", "b"]);
  expect(sketch(items, { asides, earlier: true })).toEqual(["a", "aside 2", "b"]);
});

test("only a turn that made a call says that it has no checkpoint", () => {
  const items = [item("u", "user"), item("a", "tool"), item("v", "user"), item("b", "assistant")];
  const turns = ["a", "b"].map((last, turn) => ({ turn, last, checkpoint: "neither" }));
  expect(sketch(items, { turns })).toEqual(["u", "shelf a", "turn 0", "v", "b"]);
});
