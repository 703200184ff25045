import { expect, test } from "vitest";
import { characters, joined, NOTHING, parsed, withQuote } from "./draft.logic";

test("joining keeps every text and file in order", () => {
  const parts = [{ text: "a", files: [1] }, NOTHING, { text: "b", files: [2] }];
  expect(joined(parts)).toEqual({ text: "a\n\nb", files: [1, 2] });
});

test("a quote follows what is there, and leaves a line to answer on", () => {
  expect(withQuote("", "one\n\ntwo\n")).toBe("> one\n>\n> two\n\n");
  expect(withQuote("So: ", "one")).toBe("So:\n\n> one\n\n");
});

test("a surrogate pair is one character", () => expect(characters("a😀語")).toBe(3));

test.each([null, "", "{", "null", '{"text":1}'])("a stored %j is an empty draft", (json) =>
  expect(parsed(json)).toBe(NOTHING),
);
