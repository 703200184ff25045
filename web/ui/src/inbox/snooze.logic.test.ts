import { expect, test } from "vitest";
import { snoozeChoices } from "./snooze.logic";

// The first of June 2026 is a Monday.
const choices = (day, hour) =>
  snoozeChoices(new Date(2026, 5, day, hour)).map(
    ({ until }) => `${until.getDate()} ${until.getHours()}h`,
  );

test("next week is the coming Monday, and an evening that has begun is not offered", () => {
  expect(choices(1, 10)).toEqual(["1 11h", "1 18h", "2 9h", "8 9h"]);
  expect(choices(7, 23)).toEqual(["8 0h", "8 9h", "8 9h"]);
});
