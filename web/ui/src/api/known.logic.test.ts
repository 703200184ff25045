import { expect, test } from "vitest";
import { learn, projectsLeft } from "./known.logic";

const row = (id, seconds, title = id) => ({
  id,
  title,
  updated_at: `2026-01-01T00:00:${seconds}Z`,
});
const inProject = (id, key) => ({ ...row(id, "01"), project: { key } });

test("rows sort by time, not by its spelling", () => {
  const known = learn([], [row("a", "05"), row("b", "05.5"), row("c", "04")], 1);
  expect(known.map((entry) => entry.row.id)).toEqual(["b", "a", "c"]);
});

test("a slow answer does not undo a later event", () => {
  const heard = learn([], [row("a", "09", "new")], 2);
  const known = learn(heard, [row("a", "01", "old"), row("b", "02")], 1);
  expect(known.map((entry) => entry.row.title)).toEqual(["new", "b"]);
});

test("a changed row moves, and the others keep their identity", () => {
  const before = learn([], [row("a", "01"), row("b", "02")], 1);
  const after = learn(before, [row("a", "03")], 2);
  expect(after.map((entry) => entry.row.id)).toEqual(["a", "b"]);
  expect(after[1]).toBe(before[0]);
});

test("a row that moves names the project that it left", () => {
  const known = learn([], [inProject("a", "p"), inProject("b", "q")], 1);
  expect([
    ...projectsLeft(known, [inProject("a", "q"), inProject("b", "q"), inProject("c", "r")]),
  ]).toEqual(["p"]);
});
