import { expect, test } from "vitest";
import { age, countdown } from "./time.logic";

test("an age uses its largest whole unit", () => {
  const minutes = [-5, 0.9, 59, 60, 1440, 45 * 1440, 800 * 1440];
  expect(minutes.map((m) => age(m * 60_000, "short")).join()).toBe("now,now,59m,1h,1d,1mo,2y");
  expect(age(3 * 3_600_000, "long")).toBe("3 hours ago");
});

test("a countdown stops at zero", () => {
  expect([545_000, 1, -3000].map(countdown)).toEqual(["9:05", "0:01", "0:00"]);
});
