import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { Markdown } from "./Markdown";

// These need a browser.
vi.mock("../code/Code", () => ({ Code: ({ code }) => code }));
vi.mock("../pulls/PullAnchor", () => ({ PullAnchor: ({ children }) => children }));

const html = (text) => renderToStaticMarkup(createElement(Markdown, { text }));

test("markup stays text, and nothing is fetched or followed but a web link", () => {
  const page = html(
    "<script>x()</script>\n\n<img src=x> ![i](https://example.com/i.png) [a](javascript:x()) [b](/api) <ssh://host> [c](https://example.com/)",
  );
  expect(page).toContain("&lt;script&gt;x()&lt;/script&gt;");
  expect(page).not.toMatch(/<(script|img|link)/);
  expect(page.match(/href="[^"]*"/g)).toEqual(['href="https://example.com/"']);
});

test("a character reference cannot reorder a line", () => {
  const page = html("a&#x202e;b **c&#8294;d** ![e&#x202e;f](x) `&#x202e;`");
  expect(page).not.toMatch(/[\u202e\u2066]/);
  expect(page).toMatch(/ab <strong>cd<.*ef<.*&amp;#x202e;/);
});
