import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import ReactMarkdown from "react-markdown";
import { expect, test } from "vitest";
import { blocksOf, fenced } from "./blocks.logic";

const html = (text) =>
  renderToStaticMarkup(createElement(ReactMarkdown, null, text)).replaceAll(">\n<", "><");

test("at every length, the blocks look as the whole does", () => {
  const whole =
    "# A\n\none\n\n1. b\n\n   more\n\n2. c\n\n````md\n```\n\nx\n```\n````\n\n> q\n\n- ```\n  y\n\n  ```\n\n[l]\n\n[l]: https://l";
  for (let length = 0; length <= whole.length; length++) {
    const text = whole.slice(0, length);
    const parts = blocksOf(text).map((block) => html(block.text));
    expect(parts.join("")).toBe(html(text));
  }
  expect(blocksOf(whole.slice(0, whole.lastIndexOf("[l]")))).toHaveLength(7);
}, 60_000);

test("only a lone fence skips the parser", () => {
  for (const end of ["", "\n", "\n``", "\n```\n\n"])
    expect(fenced(`\`\`\`rs\na\n\nb${end}`)).toEqual({ code: "a\n\nb", language: "rs" });
  expect(["```\na\n```\ntext", "text\n```\na"].map(fenced)).toEqual([undefined, undefined]);
});
