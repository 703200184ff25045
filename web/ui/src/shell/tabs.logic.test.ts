import { expect, test } from "vitest";
import { around, heir, MOST_TABS, withTab } from "./tabs.logic";

test("a conversation has one tab, which may take the place of one passed through", () => {
  expect(withTab(["a", "b"], "a")).toEqual(["a", "b"]);
  expect(withTab(["a", "b"], "c", "a")).toEqual(["c", "b"]);
  const full = Array.from({ length: MOST_TABS }, (_, index) => `${index}`);
  expect(withTab(full, "new")).toEqual([...full.slice(1), "new"]);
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
