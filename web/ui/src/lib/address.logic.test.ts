import { expect, test } from "vitest";
import { inertFile, isSafeLink } from "./address.logic";

const refused = [
  "javascript:x()",
  " JavaScript:x()//https://",
  "data:text/html,x",
  "data:image/svg+xml;base64,eA==",
  "//host/x",
  "/api",
  "file:///x",
  "",
];

test("d5 only web and mail links are kept", () => {
  expect(refused.filter(isSafeLink)).toEqual([]);
  expect(["https://example.com/a", "mailto:a@example.com"].filter(isSafeLink)).toHaveLength(2);
});

test("a file is shown or saved only from bytes that cannot run", () => {
  for (const address of [...refused, "https://example.com/a.png"])
    expect(() => inertFile(address)).toThrow("not safe");
  const types = ["image/png", "text/plain;charset=utf-8", "application/octet-stream"];
  const files = types.map((type) => `data:${type};base64,eA==`);
  expect(files.map(inertFile)).toEqual(files);
});
