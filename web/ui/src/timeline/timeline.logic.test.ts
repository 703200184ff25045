import { expect, test } from "vitest";
import { diffRuns, diffSize, relativeTo, shareShown } from "./timeline.logic";

test("the share shown is never none or all", () => {
  const pages = [
    [0.999, 0],
    [0.001, 0],
    [0, 0.75],
    [0.5, 0.499],
  ].map(([before, after]) => ({ before, after, earlier: before > 0, later: after > 0 }));
  expect(pages.map(shareShown)).toEqual([
    "Showing the last 1%",
    "Showing the last 99%",
    "Showing the first 25%",
    "Showing 50–51%",
  ]);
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

test("only a path below the folder is shortened", () => {
  const paths = ["/shop/a.rs", "/shopping/a.rs", "/shop/"];
  expect(paths.map((path) => relativeTo("/shop", path))).toEqual([
    "a.rs",
    "/shopping/a.rs",
    "/shop/",
  ]);
});
