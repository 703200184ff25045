import { expect, test } from "vitest";
import { freeName, mediaType } from "./attachments.logic";

test.each([
  ["\x89PNG\r\n\x1a\n\0\0", "image/png"],
  ["\xff\xd8\xff\xe0\0", "image/jpeg"],
  ["RIFF\n\0\0\0WEBPVP8 ", "image/webp"],
  ["%PDF-1.7\n\0", "application/pdf"],
  ["caf\xe9 \x1b[31mred\x1b[0m\r\n", "text/plain"],
  ["", "text/plain"],
  ["PK\x03\x04\0", null],
  ["RIFF\0\0\0\0WAVE", null],
])("%j is %s", (start, type) => expect(mediaType(Buffer.from(start, "latin1"))).toBe(type));

test("a name that is taken gets a number", () => {
  expect(freeName("image.png", ["image.png", "image-2.png"])).toBe("image-3.png");
  expect(freeName(".env", [".env"])).toBe(".env-2");
  expect(freeName("a.md", [])).toBe("a.md");
});
