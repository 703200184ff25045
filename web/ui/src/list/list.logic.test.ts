import { expect, test } from "vitest";
import { listLines, neighbour } from "./list.logic";

const entry = (id, key, at, more = {}) => ({
  at,
  row: { id, parent: null, project: { key, name: key }, ...more },
});
const project = (key, conversations, at) => ({
  key,
  name: key,
  conversations,
  updated_at: new Date(at).toISOString(),
});
const lines = (projects, known, { shown = {}, folded = [] } = {}) =>
  listLines(projects, known, new Map(Object.entries(shown)), folded);
const sketch = (...inputs) =>
  lines(...inputs)
    .map((line) =>
      line.kind === "conversation"
        ? `${line.nested ? ">" : ""}${line.row.id}`
        : line.kind === "project"
          ? `[${line.group.name}]`
          : line.kind,
    )
    .join(" ");

test("a live row lifts its project, even one that is not listed yet", () => {
  const known = [entry("n", "new", 9), entry("b", "old", 8), entry("a", "top", 5)];
  expect(sketch([project("top", 1, 5), project("old", 1, 1)], known)).toBe(
    "[new] n [old] b [top] a",
  );
});

test("rows that are not loaded hold their place, and a folded project shows none", () => {
  const projects = [project("p", 20_000, 5), project("q", 9, 1)];
  expect(sketch(projects, [entry("a", "p", 5)], { shown: { p: 3 }, folded: ["q"] })).toBe(
    "[p] a pending pending more [q]",
  );
});

test("children go under their first ancestor, however old, which can be folded", () => {
  const known = [
    entry("c", "p", 9, { parent: "b" }),
    entry("x", "p", 8, { parent: "gone" }),
    entry("y", "p", 7),
    entry("b", "p", 6, { parent: "a" }),
    entry("a", "p", 5),
  ];
  expect(sketch([], known, { shown: { p: 2 } })).toBe("[p] a >c >b x more");
  expect(sketch([], known, { folded: ["a"] })).toBe("[p] a x y");
});

test("parents in a circle lose no row", () => {
  const known = [entry("a", "p", 2, { parent: "b" }), entry("b", "p", 1, { parent: "a" })];
  expect(sketch([], known)).toBe("[p] a b");
});

test("archived rows make way for older ones, and locked and live ones stay in view", () => {
  const known = [
    entry("a", "p", 9, { archived: true }),
    entry("b", "p", 8),
    entry("c", "p", 7),
    entry("d", "p", 6, { locked: true }),
    entry("e", "p", 5, { holder: "pan" }),
    entry("f", "q", 4, { archived: true }),
  ];
  expect(sketch([], known, { shown: { p: 1 } })).toBe("[p] b d e more");
  expect(lines([], known, { shown: { p: 1 } })[0].group).toMatchObject({ wanted: 2, total: 4 });
});

test("an old row that has failed or has a question stays in view", () => {
  const states = ["stopped", "stopped", "error", "input"];
  const known = states.map((state, index) => entry("abcd"[index], "p", 9 - index, { state }));
  expect(sketch([], known, { shown: { p: 1 } })).toBe("[p] a c d more");
});

test("stepping skips headings and stops at the ends", () => {
  const all = lines([], [entry("a", "p", 2), entry("b", "q", 1)]);
  const steps = [
    [undefined, -1],
    ["a", 1],
    ["b", -1],
    ["b", 1],
    ["a", -1],
  ];
  expect(steps.map(([id, step]) => neighbour(all, id, step))).toEqual([1, 3, 1, -1, -1]);
});

test("projects that share a name are told apart", () => {
  const projects = [project("a", 1, 3), { ...project("b", 1, 2), name: "a" }, project("c", 1, 1)];
  const headings = lines(projects, []).filter(({ kind }) => kind === "project");
  expect(headings.map(({ group }) => group.ambiguous)).toEqual([true, true, false]);
});
