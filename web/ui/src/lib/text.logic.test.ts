import { expect, test } from "vitest";
import { clean, count, firstLine, grouped, shellWord, size, whereabouts } from "./text.logic";

test("escapes and controls go, while tabs and lines stay", () => {
  expect(clean("\x1b[31mred\x1b[0m\x07\tend\r\n10%\r20%")).toBe("red\tend\n10%\n20%");
  expect(clean("\x1b]0;title\x07a\u202eb")).toBe("ab");
});

test("the first line skips blank ones", () => {
  expect(firstLine("\n  \n first \nsecond")).toBe("first");
  expect(firstLine(" ")).toBe("");
});

test("counts and sizes read naturally", () => {
  expect([count(1, "prompt"), count(1200, "prompt")]).toEqual(["1 prompt", "1,200 prompts"]);
  expect([0, 999, 1234, 999_999, 45_600_000].map(size)).toEqual([
    "0 B",
    "999 B",
    "1.2 KB",
    "1 MB",
    "46 MB",
  ]);
});

test("a word is quoted only where a shell would change it", () => {
  expect(["10.0.0.2:7", "[::1]:7", "it's"].map(shellWord)).toEqual([
    "10.0.0.2:7",
    "'[::1]:7'",
    "'it'\\''s'",
  ]);
});

test("a project is placed by its remote, folder or first commit", () => {
  expect(["example.com/shop", "folder:/srv/shop", "commit:0123456789"].map(whereabouts)).toEqual([
    "example.com/shop",
    "/srv/shop",
    "no remote, 0123456",
  ]);
});

test("digits are grouped as in English", () => {
  const numbers = [0, 999, 1000, 12_345, 100_000, 1_234_567, -123, -1234];
  expect(numbers.map(grouped)).toEqual(numbers.map((number) => number.toLocaleString("en")));
});
