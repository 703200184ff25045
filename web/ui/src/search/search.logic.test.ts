import { expect, test } from "vitest";
import { highlight } from "./search.logic";

const marked = (snippet, search) =>
  highlight(snippet, search)
    .map(({ text, found }) => (found ? `[${text}]` : text))
    .join("");

test("every word is marked, whatever its case or script", () => {
  expect(marked("fixLogin in\nsrc/登录.rs", "login 登录")).toBe("fix[Login] in src/[登录].rs");
});

test("a search is never read as a pattern", () => {
  expect(marked("a.*b (c", "(.*")).toBe("a.*b (c");
});

test("a late match is brought into view", () => {
  expect(marked(`${"word ".repeat(40)}needle`, "needle")).toBe(`…${"word ".repeat(6)}[needle]`);
});
