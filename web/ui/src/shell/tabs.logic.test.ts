import { expect, test } from "vitest";
import { around, heir, MOST_TABS, trimmed, withTab } from "./tabs.logic";

test("a conversation has one tab, which may take the place of one passed through", () => {
  expect(withTab(["a", "b"], "a")).toEqual(["a", "b"]);
  expect(withTab(["a", "b"], "c", "a")).toEqual(["c", "b"]);
});

test("the oldest tab that is known not to be locked makes room", () => {
  const over = Array.from({ length: MOST_TABS + 1 }, (_, index) => `${index}`);
  expect(trimmed(over, () => false)).toEqual(over.slice(1));
  expect(trimmed(over, (id) => id === "0")).toEqual(over.toSpliced(1, 1));
  expect(trimmed(over, () => true)).toBe(over);
  expect(trimmed(over, (id) => (id === "0" ? undefined : false))).toBe(over);
});

test("closing and stepping find a neighbour", () => {
  expect([heir(["a", "b"], "a"), heir(["a", "b"], "b"), heir(["a"], "a")]).toEqual([
    "b",
    "a",
    undefined,
  ]);
  const ring = ["a", "b", "c"];
  expect([around(ring, "c", 1), around(ring, "a", -1), around(ring, undefined, -1)]).toEqual([
    "a",
    "c",
    "c",
  ]);
});
