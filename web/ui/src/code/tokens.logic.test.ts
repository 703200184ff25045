import hljs from "highlight.js/lib/common";
import { expect, test } from "vitest";
import { linesOf } from "./tokens.logic";

test("d5 highlighting keeps every character, and a colour spans lines", () => {
  const code = `/* <script>\n&amp; */\n\nlet a = "</span>" + '\\'';`;
  const lines = linesOf(hljs.highlight(code, { language: "js" }).value);
  expect(lines.map((line) => line.map(({ text }) => text).join("")).join("\n")).toBe(code);
  expect(lines[1]).toEqual([{ start: 0, text: "&amp; */", kind: "hljs-comment" }]);
});
