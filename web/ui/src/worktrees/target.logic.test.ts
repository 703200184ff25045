import { expect, test } from "vitest";
import type { Target, Targets } from "../api/types";
import { LOCAL, possible, pullNumber } from "./target.logic";

const fetched: Target = { is: "new_worktree", base: null, fetch: true };
const alone: Targets = { branch: "main", branches: ["main"], remote: null, worktrees: [] };

test("a pick stands until the folder turns out not to offer it", () => {
  expect(possible(fetched, undefined)).toEqual(fetched);
  expect(possible(fetched, { ...alone, remote: "origin" })).toEqual(fetched);
  expect(possible(fetched, alone)).toEqual({ ...fetched, fetch: false });
  expect(possible(fetched, null)).toEqual(LOCAL);
});

test("a pull request can be typed as its number", () => {
  expect(["42", " #42", "!42"].map(pullNumber)).toEqual([42, 42, 42]);
  for (const text of ["", "0", "#", "42 fix", "99999999999"])
    expect(pullNumber(text)).toBeUndefined();
});
