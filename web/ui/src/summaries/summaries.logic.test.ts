import { expect, test } from "vitest";
import { authorName } from "./summaries.logic";

test("an author goes by its product's name, or by that of its instance", () => {
  expect(authorName({ agent: "claude-code", model: "haiku" })).toBe("Claude Code (haiku)");
  expect(authorName({ agent: "constructor" })).toBe("constructor");
});
