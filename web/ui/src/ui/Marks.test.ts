import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { MachineChip } from "./Marks";

test("a machine's name is plain text", () => {
  const html = renderToStaticMarkup(createElement(MachineChip, { machine: "<b>\u202edesk" }));
  expect(html.match(/&lt;b&gt;desk/g)).toHaveLength(2);
});
