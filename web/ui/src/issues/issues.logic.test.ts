import { expect, test } from "vitest";
import { issueKey, issuesByProject } from "./issues.logic";

const [SHOP, PAGE] = ["github.com/acme/shop", "https://github.com/acme/shop/issues/4"];
const row = (id, issue, key = SHOP, pulls = []) => ({ id, issue, project: { key }, pulls });

test("an issue is the same however it is spelled", () => {
  const keys = ["4", "#4", "Acme/Shop#4", PAGE, `${PAGE}#top`].map((it) => issueKey(it, SHOP));
  expect(new Set(keys).size).toBe(1);
  expect(issueKey("https://lab.test:8443/a/b/-/work_items/4", SHOP)).toBe(
    issueKey("4", "lab.test/a/b"),
  );
  expect(issueKey("shop-7", SHOP)).toBe(issueKey("SHOP-7", SHOP));
  for (const other of ["#40", "acme/other#4", "SHOP-4"])
    expect(issueKey(other, SHOP)).not.toBe(keys[0]);
});

test("an issue gathers its conversations and their pull requests, within a project", () => {
  const rows = [
    row("a", "#4", SHOP, [1]),
    row("b", null),
    row("c", "#4", "folder:/x"),
    row("d", PAGE, SHOP, [2]),
  ];
  expect(issuesByProject(rows)).toMatchObject([
    { issues: [{ link: PAGE, rows: [{ id: "a" }, { id: "d" }], pulls: [1, 2] }] },
    { issues: [{ link: "#4", rows: [{ id: "c" }] }] },
  ]);
});
