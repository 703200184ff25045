import { expect, test } from "vitest";
import { diffRuns, diffSize, holds, relativeTo, safeLink, timelineRows } from "./timeline.logic";

const item = (id, kind, call) => ({ id, kind, call });
const sketch = (items) => timelineRows(items).map((row) => row.item.id + (row.result?.id ?? ""));

test("results find their calls in any order", () => {
  const items = [
    item("a", "tool", "1"),
    item("b", "tool", "2"),
    item("c", "assistant"),
    item("B", "result", "2"),
    item("A", "result", "1"),
  ];
  expect(sketch(items)).toEqual(["aA", "bB", "c"]);
  expect(timelineRows(items).map((row) => holds(row, "B"))).toEqual([false, true, false]);
  expect(timelineRows(items).some((row) => holds(row, undefined))).toBe(false);
});

test("no result is dropped, whether early, second or unpaired", () => {
  const items = [
    item("X", "result", "0"),
    item("a", "tool", "1"),
    item("A", "result", "1"),
    item("Y", "result", "1"),
    item("b", "tool"),
    item("Z", "result"),
  ];
  expect(sketch(items)).toEqual(["X", "aA", "Y", "b", "Z"]);
});

test("a diff is cut into runs and counted", () => {
  const diff = "@@ f\n same\n-old\n+new\n+more\n";
  expect(diffRuns(diff).map(({ kind, text }) => [kind, text])).toEqual([
    ["hunk", "@@ f\n"],
    ["same", " same\n"],
    ["removed", "-old\n"],
    ["added", "+new\n+more\n"],
  ]);
  expect(diffSize(diff)).toEqual({ added: 2, removed: 1 });
});

test("d5 only web and mail links are kept", () => {
  const refused = [
    "javascript:x()",
    " JavaScript:x()//https://",
    "data:text/html,x",
    "//host/x",
    "/api",
    "file:///x",
    undefined,
  ];
  expect(refused.filter(safeLink)).toEqual([]);
  expect(["https://example.com/a", "mailto:a@example.com"].filter(safeLink)).toHaveLength(2);
});

test("only a path below the folder is shortened", () => {
  const paths = ["/shop/a.rs", "/shopping/a.rs", "/shop/"];
  expect(paths.map((path) => relativeTo("/shop", path))).toEqual([
    "a.rs",
    "/shopping/a.rs",
    "/shop/",
  ]);
});
