import { expect, test } from "vitest";
import { grown, replaced } from "./live.logic";

const live = (revision, ...texts) => ({
  revision,
  drafts: texts.map(([key, text]) => ({ key, kind: "assistant", text })),
  queue: [{ key: 1, message: { text: "next" } }],
});

test("text changes only its own draft", () => {
  const before = live(3, [1, "one"], [2, "tw"]);
  const after = grown(before, { revision: 4, draft: 2, text: "o" });
  expect(after).toEqual(live(4, [1, "one"], [2, "two"]));
  expect(after.drafts[0]).toBe(before.drafts[0]);
  expect(after.queue).toBe(before.queue);
});

test("text that was already heard is dropped, and a gap is noticed", () => {
  const before = live(3, [1, "one"]);
  expect(grown(before, { revision: 3, draft: 1, text: "e" })).toBe(before);
  expect(grown(before, { revision: 5, draft: 1, text: "!" })).toBeNull();
  expect(grown(before, { revision: 4, draft: 2, text: "!" })).toBeNull();
});

test("a new state keeps the parts that it leaves equal, and an older one is dropped", () => {
  const before = live(3, [1, "one"], [2, "two"]);
  const after = replaced(before, live(4, [2, "two"]));
  expect(after).toEqual(live(4, [2, "two"]));
  expect(after.drafts[0]).toBe(before.drafts[1]);
  expect(after.queue).toBe(before.queue);
  expect(replaced(after, before)).toBe(after);
});
