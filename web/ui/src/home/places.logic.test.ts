import { expect, test } from "vitest";
import { folderName, foldersFor } from "./places.logic";

const places = [
  { name: "code", folder: "/code" },
  { name: "shop", folder: "/code/shop" },
];

test.each([
  ["", "No project"],
  ["/code/shop/", "shop"],
  ["/code/shop/api", "shop/api"],
  ["/code/shopping", "code/shopping"],
  ["~/notes/", "notes"],
  ["/", "/"],
])("%j is called %s", (folder, name) => expect(folderName(folder, places)).toBe(name));

test.each([
  ["~/sh", ["~/shop", "~/Shop2", "~/sh"]],
  ["~/shop", ["~/shop", "~/Shop2"]],
  ["~/", ["~/", "~/shop", "~/Shop2"]],
  ["~/new", ["~/new"]],
  ["shop", []],
])("%j offers %j", (typed, paths) =>
  expect(foldersFor(typed, ["~/shop", "~/Shop2"])).toEqual(paths),
);
