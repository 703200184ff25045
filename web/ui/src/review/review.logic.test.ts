import { expect, test } from "vitest";
import type { ChangedFile } from "../api/types";
import { reviewMessage } from "./comments.logic";
import { treeRows } from "./files.logic";
import { numbered, sideBySide, visible } from "./lines.logic";
import { differing, marked } from "./words.logic";

const patch = (...lines: string[]) => ({ hunks: [{ old: 4, new: 6, lines }], capped: 0 });

test("folders come first, and one that holds only another shares its row", () => {
  const files = ["a.txt", "src/deep/er/x.rs", "src/deep/y.rs"].map(
    (path) => ({ folder: "", path }) as ChangedFile,
  );
  const names = (closed?: Set<string>) =>
    treeRows(files, closed).map(({ depth, name }) => `${depth} ${name}`);
  expect(names()).toEqual(["0 src/deep", "1 er", "2 x.rs", "1 y.rs", "0 a.txt"]);
  expect(names(new Set(["src/deep/"]))).toEqual(["0 src/deep", "0 a.txt"]);
});

test("lines are numbered on each side, and paired when side by side", () => {
  const { runs, code } = numbered(patch(" a\n", "-b\n", "+c\n", "+d\n", " e\n", "-f"));
  const rows = sideBySide(runs[0]!.lines).map((row) => [row.old?.old, row.new?.new]);
  expect(JSON.stringify(rows)).toBe("[[5,7],[6,8],[null,9],[7,10],[8,null]]");
  expect(code).toEqual({ old: "a\nb\ne\nf", new: "a\nc\nd\ne" });
  expect([runs[0]!.skipped, runs[0]!.lines.at(-1)!.unended]).toEqual([4, true]);
});

test("nothing in a line hides, but for endings that every line has", () => {
  expect(visible("a\u202eb\u001b\t")).toBe("a<U+202E>b␛\t");
  expect(numbered(patch("-a\r\n", "+b\r\n")).code.old).toBe("a");
  expect(numbered(patch("-a\r\n", "+a\n")).code.old).toBe("a␍");
});

test("the changed words of an edited line are marked, and none of a replaced one", () => {
  expect(differing("const a = f(1);", "let a = f(1, 2);")).toEqual([
    [[0, 5]],
    [
      [0, 3],
      [11, 14],
    ],
  ]);
  expect(differing("return total;", "throw new Error(why);")).toBeUndefined();
  expect(differing("", "a")).toBeUndefined();
  const tokens = [
    { start: 0, text: "f(" },
    { start: 2, text: "'a b'", kind: "string" },
  ];
  expect(
    marked(tokens, [
      [0, 1],
      [5, 6],
    ]).map(({ text, kind }) => `${text}|${kind ?? ""}`),
  ).toEqual(["f|edited", "(|", "'a |string", "b|string edited", "'|string"]);
});

test("comments go as one message, in the order of the code", () => {
  const comment = { key: "", path: "a.rs", line: 9, removed: false, code: " x", text: "Why?" };
  const comments = [comment, { ...comment, text: " " }, { ...comment, line: 2, removed: true }];
  expect(reviewMessage(comments, "Close.").split("\n\n").slice(1)).toEqual([
    "Close.",
    "a.rs:2 (a removed line)\n> x",
    "Why?",
    "a.rs:9\n> x",
    "Why?",
  ]);
});
