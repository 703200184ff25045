import { expect, test } from "vitest";
import { folderName } from "./places.logic";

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
