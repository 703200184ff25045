import { expect, test } from "vitest";
import { dollars, tokens } from "./usage.logic";

test("amounts are short, and a small cost is not called nothing", () => {
  expect([950, 12_340, 200_000, 999_700].map(tokens)).toEqual(["950", "12.3k", "200k", "1M"]);
  expect([0, 0.001, 1.5].map(dollars)).toEqual(["$0.00", "<$0.01", "$1.50"]);
});
