import { expect, test } from "vitest";
import { catalog } from "./catalog";
import { boundTo, caps, isBare, refusal, spell } from "./keys.logic";

test("the same keys have one spelling on every platform and layout", () => {
  expect(spell({ key: "J", ctrlKey: true, shiftKey: true }, false)).toBe("Mod+Shift+J");
  expect(spell({ key: "j", metaKey: true, shiftKey: true }, true)).toBe("Mod+Shift+J");
  expect(spell({ key: "∑", code: "KeyW", altKey: true }, true)).toBe("Alt+W");
  expect(spell({ key: "о", code: "KeyJ" }, false)).toBe("J");
  expect(spell({ key: "/", code: "Digit7", shiftKey: true }, false)).toBe("/");
  expect(spell({ key: "Shift", shiftKey: true }, false)).toBeNull();
});

test("a rebound command gives up its default", () => {
  expect(boundTo("Mod+K", { "go.palette": "Alt+P" })).toEqual([]);
  expect(boundTo("Alt+P", { "go.palette": "Alt+P" })).toEqual(["go.palette"]);
});

test("no two commands share their default keys", () => {
  const keys = Object.values(catalog).flatMap((entry) => entry.keys ?? []);
  expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
});

test("keys that edit are no shortcut, and keys that type are none in a field", () => {
  expect(["Enter", "Mod+C", "Mod+W", "Mod+K"].map((keys) => !refusal(keys))).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect(["J", "Shift+J", "F2", "Alt+J"].map(isBare)).toEqual([true, true, false, false]);
});

test("a plus sign is a key too", () => {
  expect(caps("Mod++", false)).toEqual(["Ctrl", "+"]);
});
