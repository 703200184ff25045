import { expect, test } from "vitest";
import type { Forgotten } from "../api/types";
import { erasure, hasFallen, safeLabel } from "./keeping.logic";

test("a conversation names its places, and has fallen only when it loses one", () => {
  const here = { safe: ["laptop"], only_here: true };
  const both = { safe: ["laptop", "nas"], only_here: false };
  expect([here, both].map(safeLabel)).toEqual(["Only here", "On laptop, nas"]);
  expect([hasFallen(both, here), hasFallen(here, both)]).toEqual([true, false]);
});

const words = (part: Partial<Forgotten>) => erasure({ erase_at: null, ...part } as Forgotten, 0);

test("an erasure says when it is due here and who is left", () => {
  expect(words({ erased: ["nas"], waiting: ["laptop"], erase_at: "1970-01-31T00:00:00Z" })).toBe(
    "Erased here in 30 days · Erased on nas · Still on laptop",
  );
  expect(words({ erased: ["nas"], waiting: [] })).toBe("Erased everywhere");
});
