import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Badge } from "./Badge";

const props = (url, inLink) => ({ link: { repository: "h/a/b", number: 1, url }, inLink });
const html = (url) => renderToStaticMarkup(createElement(Badge, props(url, false)));
const click = (url) => Badge(props(url, true)).props.onClick;

test("a pull request's badge leads only to the web", () => {
  for (const url of ["javascript:x()", "data:text/html,x", "ssh://host", "/api"]) {
    expect(html(url)).not.toContain("href");
    expect(click(url)).toBeUndefined();
  }
  const url = "https://example.com/a/b/pull/1";
  expect(html(url)).toContain(`href="${url}"`);
  expect(click(url)).toBeDefined();
});
