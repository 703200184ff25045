import { expect, test } from "vitest";
import { Handover } from "./handover";

const said = (id, text, kind = "assistant") => ({ id, kind, text });
const draft = (key, text, kind = "assistant") => ({ key, kind, text });
const before = [said("a", "go", "user"), said("b", "done")];

function setUp() {
  const handover = new Handover();
  const shown = (items, drafts) =>
    [...items, ...handover.pending([...before, ...items], drafts)].map(
      (entry) => `${handover.keyOf(entry)}: ${entry.text}`,
    );
  return { handover, shown };
}

test("a draft becomes its item under one key, whichever news comes first", () => {
  const item = said("c", "one two");
  for (const [items, drafts] of [
    [[item], [draft(1, "one")]],
    [[], []],
  ]) {
    const { shown } = setUp();
    expect(shown([], [draft(1, "one")])).toEqual(["draft 1: one"]);
    expect(shown(items, drafts)).toEqual([items[0] ? "draft 1: one two" : "draft 1: one"]);
    expect(shown([item], [])).toEqual(["draft 1: one two"]);
  }
});

test("a draft that comes after its item is not drawn", () => {
  expect(setUp().shown([said("c", "one two")], [draft(1, "one")])).toEqual(["c: one two"]);
});

test("nor does it show when the next turn begins, unless it has gone on to other words", () => {
  const { shown } = setUp();
  const items = [said("c", "one two")];
  shown(items, [draft(1, "one"), draft(2, "one")]);
  expect(shown(items, [draft(2, "one more")])).toEqual(["c: one two", "draft 2: one more"]);
  expect(shown([...items, said("d", "next", "user")], [])).not.toContain("draft 1: one");
});

test("the words of the last turn can be said again", () => {
  const drafts = [draft(1, "go", "user"), draft(2, "done")];
  const { shown } = setUp();
  expect(shown([], drafts)).toEqual(["draft 1: go", "draft 2: done"]);
  expect(shown([said("c", "go", "user")], drafts)).toEqual(["draft 1: go", "draft 2: done"]);
});

test("a long draft gives way to its cut item", () => {
  const { shown } = setUp();
  shown([], [draft(1, "one two")]);
  expect(shown([{ ...said("c", "one"), cut: true }], [draft(1, "one two")])).toHaveLength(1);
});

test("a draft whose item never comes is forgotten, and an empty one is not drawn", () => {
  const { handover, shown } = setUp();
  shown([], [draft(1, "one")]);
  expect(shown([], [draft(2, "")])).toEqual(["draft 1: one"]);
  handover.forget()();
  expect(shown([], [draft(2, "")])).toEqual([]);
});
