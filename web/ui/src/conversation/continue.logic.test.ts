import { expect, test } from "vitest";
import { answers, asking, changes, NO_OPTIONS } from "./continue.logic";

test.each([
  [{ about: "agent", reason: "Missing." }, [{ harness: "codex" }]],
  [{ about: "running" }, [{ fork: true }]],
  [{ about: "clone", from: "a", into: "b" }, [{ clone: true }]],
  [{ about: "folder", was: null }, []],
  [{ about: "without_code", reason: "No base." }, [{ no_code: true }]],
  [{ about: "drift", differences: [] }, [{ on_drift: "note" }, { on_drift: "continue" }]],
])("%o is settled by its own option", (question, options) => {
  expect(
    asking(question, { from: "laptop", agents: ["codex"] }).choices.map(({ set }) => set),
  ).toEqual(options);
});

test("every answer can be taken back", () => {
  const options = { ...NO_OPTIONS, fork: true, clone: true, on_drift: "note" };
  expect(Object.assign(options, ...answers(options).map(({ set }) => set))).toEqual(NO_OPTIONS);
  expect(answers(NO_OPTIONS)).toEqual([]);
});

test("a snapshot names only what it holds", () => {
  expect(changes({ commits: 2, staged: 0, unstaged: 1, untracked: 3 })).toBe(
    "2 unpushed commits, 1 unstaged file, 3 untracked files",
  );
  expect(changes({ commits: 0, staged: 0, unstaged: 0, untracked: 0 })).toBe("None");
});
