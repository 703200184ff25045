import { expect, test } from "vitest";
import { momentOf, progressOf } from "./pending.logic";

test("a mission goes by its tasks, and a loop by the turns that have ended", () => {
  const run = { status: "running", turns: 2, limit: 4, tasks: [] };
  const tasks = [{ done: true }, { done: false }];
  expect(progressOf({ ...run, mode: "loop" }).share).toBe(0.25);
  expect(progressOf({ ...run, mode: "mission", tasks })).toEqual({
    text: "1/2 tasks · Turn 2 of 4",
    share: 0.5,
  });
});

test("a resume says when it fires", () => {
  const at = new Date(1_815_000).toISOString();
  expect([0, 1_800_000, 2_000_000].map((now) => momentOf({ trigger: "time", at }, now))).toEqual([
    "In 30 min",
    "Within a minute",
    "Due",
  ]);
  expect(momentOf({ trigger: "user", at }, 0)).toBe("Waits for you");
});
