import { expect, test } from "vitest";
import { qrPath } from "./remote.logic";

test("a QR code is drawn as one rectangle for each run of dark modules", () => {
  expect(qrPath(["## #", " #  "])).toBe("M0 0h2v1h-2zM3 0h1v1h-1zM1 1h1v1h-1z");
});
