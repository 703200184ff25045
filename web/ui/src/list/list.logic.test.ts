import { expect, test } from "vitest";
import { listLines, neighbour } from "./list.logic";

const entry = (id, key, at, parent = null) => ({
  at,
  row: { id, parent, project: { key, name: key } },
});
const project = (key, conversations, at) => ({
  key,
  name: key,
  conversations,
  updated_at: new Date(at).toISOString(),
});
const sketch = (lines) =>
  lines
    .map((line) =>
      line.kind === "conversation"
        ? `${line.nested ? ">" : ""}${line.key}`
        : line.kind === "project"
          ? `[${line.group.name}]`
          : line.kind,
    )
    .join(" ");

test("a live row lifts its project, even one that is not listed yet", () => {
  const known = [entry("n", "new", 9), entry("b", "old", 8), entry("a", "top", 5)];
  const lines = listLines([project("top", 1, 5), project("old", 1, 1)], known, new Map());
  expect(sketch(lines)).toBe("[new] n [old] b [top] a");
});

test("rows that are not loaded hold their place, and a folded project shows none", () => {
  const projects = [project("p", 20_000, 5), project("q", 9, 1)];
  const shown = new Map([
    ["p", 3],
    ["q", 0],
  ]);
  expect(sketch(listLines(projects, [entry("a", "p", 5)], shown))).toBe(
    "[p] a pending pending more [q]",
  );
});

test("forks go under their first ancestor that is shown", () => {
  const known = [
    entry("c", "p", 9, "b"),
    entry("x", "p", 8, "gone"),
    entry("b", "p", 7, "a"),
    entry("a", "p", 6),
  ];
  expect(sketch(listLines([], known, new Map()))).toBe("[p] a >c >b x");
});

test("parents in a circle lose no row", () => {
  const known = [entry("a", "p", 2, "b"), entry("b", "p", 1, "a")];
  expect(sketch(listLines([], known, new Map()))).toBe("[p] a b");
});

test("stepping skips headings and stops at the ends", () => {
  const lines = listLines([], [entry("a", "p", 2), entry("b", "q", 1)], new Map());
  const steps = [
    [undefined, -1],
    ["a", 1],
    ["b", -1],
    ["b", 1],
    ["a", -1],
  ];
  expect(steps.map(([id, step]) => neighbour(lines, id, step))).toEqual([1, 3, 1, -1, -1]);
});

test("projects that share a name are told apart", () => {
  const projects = [project("a", 0, 3), { ...project("b", 0, 2), name: "a" }, project("c", 0, 1)];
  expect(listLines(projects, [], new Map()).map(({ group }) => group.ambiguous)).toEqual([
    true,
    true,
    false,
  ]);
});
