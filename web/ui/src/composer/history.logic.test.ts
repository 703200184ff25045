import { expect, test } from "vitest";
import { recallable, remembered } from "./history.logic";

const said = (text, at) => ({ key: "a", text, at });

test("each text is recalled once, the newest first", () => {
  expect(recallable([said("one", 1), said("two", 2), said("one\n", 3)])).toEqual(["one", "two"]);
});

test("the oldest entries make room", () => {
  const long = [1, 2, 3, 4, 5].map((at) => said(String(at).repeat(50_000), at));
  expect(long.reduce(remembered, []).map(({ at }) => at)).toEqual([5, 4, 3, 2]);
});
