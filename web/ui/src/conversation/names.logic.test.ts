import { expect, test } from "vitest";
import { fileName, issueLink } from "./names.logic";

test("a title makes a plain file name", () => {
  expect(["../Fix 登录!", "?!"].map(fileName)).toEqual(["fix-登录", "conversation"]);
});

test("only a web address becomes a link", () => {
  expect(issueLink("https://example.com/a/b/issues/42").label).toBe("#42");
  expect(issueLink("https://example.com/issue/SHOP-7/title").label).toBe("SHOP-7");
  expect(issueLink("javascript:alert(1)")).toEqual({ label: "javascript:alert(1)" });
});
