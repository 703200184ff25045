import { expect, test } from "vitest";
import { dollars, readout, tokens } from "./usage.logic";

test("amounts are short, and a small cost is not called nothing", () => {
  expect([950, 12_340, 200_000, 999_700].map(tokens)).toEqual(["950", "12.3k", "200k", "1M"]);
  expect([0, 0.001, 1.5].map(dollars)).toEqual(["$0.00", "<$0.01", "$1.50"]);
});

test("the readout has a share only of a window that was reported", () => {
  const none = { input: 0, output: 0, cost: null, context: null, window: null };
  expect([readout(undefined), readout(none)]).toEqual([undefined, undefined]);
  expect(readout({ ...none, input: 900, output: 50 })).toEqual({ text: "950 tokens", full: null });
  expect(readout({ ...none, context: 500, window: 2000 })).toEqual({
    text: "500 tokens",
    full: 25,
  });
});
