import { expect, test } from "vitest";
import { access, countWords, nowhere } from "./stores.logic";

test("a bucket needs keys, and a folder is sent none", () => {
  const keys = { keyId: " id ", secret: "s" };
  expect(access(nowhere)).toBeNull();
  expect(access({ ...nowhere, location: "s3://b" })).toBeNull();
  expect(access({ ...nowhere, ...keys, location: "s3://b" })).toMatchObject({ key_id: "id" });
  expect(access({ ...nowhere, ...keys, location: "~/Sync" })).toMatchObject({ secret: null });
});

test("numbering is not counted among a phrase's words", () => {
  expect(countWords("1. Letter\n2)advice, 3cage 4")).toBe(3);
});
