import { expect, test } from "vitest";
import { Reader } from "./reader";

/** A reader of a timeline whose pages hold three items, named by single letters. */
function setUp(letters, anchor) {
  const node = { letters, conversation: "one", asked: 0, down: false };
  const reader = new Reader(async ({ at, item }) => {
    node.asked++;
    if (node.down) throw new Error("down");
    const all = node.letters;
    const index = all.indexOf(item);
    const restarted = item !== undefined && index < 0;
    const starts = {
      first: 0,
      last: all.length - 3,
      before: index - 3,
      after: index + 1,
      around: index - 1,
    };
    const start = starts[restarted ? "last" : at];
    const items = all
      .slice(Math.max(start, 0), start + 3)
      .split("")
      .map((id) => ({ id }));
    return {
      conversation: node.conversation,
      items,
      earlier: start > 0,
      later: start + 3 < all.length,
      restarted,
      subagents: [],
    };
  }, anchor);
  return {
    node,
    reader,
    held: () =>
      reader.stretch
        .get()
        .items.map(({ id }) => id)
        .join(""),
  };
}

test("requests made at once leave no gap and no repeat", async () => {
  const { node, reader, held } = setUp("abcdefg");
  await reader.update();
  const first = reader.stretch.get().items[0];
  node.letters += "hi";
  await Promise.all([reader.update(), reader.earlier(), reader.update(), reader.earlier()]);
  expect([held(), node.asked]).toEqual(["bcdefghi", 4]);
  expect(reader.stretch.get().items[3]).toBe(first);
});

test("items that are sent unasked are taken only where they follow on", async () => {
  const { reader, held } = setUp("abc");
  await reader.update();
  for (const [after, id] of ["cd", "cd", "ef"]) await reader.add(after, [{ id }]);
  expect(held()).toBe("abcd");
});

test("a reader in the middle stays there, and pages to the end", async () => {
  const { node, reader, held } = setUp("abcdefg", "c");
  await reader.update();
  node.letters += "h";
  await reader.update();
  expect([held(), reader.following]).toEqual(["bcd", false]);
  await reader.later();
  await reader.later();
  expect([held(), reader.stretch.get().later]).toEqual(["bcdefgh", false]);
});

test.each([
  [true, "hij"],
  [false, "abcdef"],
])("d6 after a long drop, following %s shows %s", async (following, shown) => {
  const { node, reader, held } = setUp("abc");
  await reader.update();
  reader.follow(following);
  Object.assign(node, { letters: "abcdefghij", down: true });
  await reader.update();
  expect([held(), reader.error.get().message]).toEqual(["abc", "down"]);
  node.down = false;
  await reader.update();
  expect([held(), reader.error.get()]).toEqual([shown, null]);
});

test("a rewrite replaces the items, and a fork is followed", async () => {
  const { node, reader, held } = setUp("abc");
  await reader.update();
  node.letters = "xy";
  await reader.update();
  expect([held(), reader.stretch.get().opening]).toEqual(["xy", 2]);
  node.conversation = "fork";
  await reader.update();
  expect(reader.stretch.get().conversation).toBe("fork");
});

test("a link to a vanished item opens at the end and says so", async () => {
  const { reader, held } = setUp("abcd", "z");
  await reader.update();
  expect([held(), reader.stretch.get().lost, reader.following]).toEqual(["bcd", true, true]);
});

test("an empty timeline fills", async () => {
  const { node, reader, held } = setUp("");
  await reader.update();
  node.letters = "a";
  await reader.update();
  expect([held(), reader.stretch.get().opening]).toEqual(["a", 1]);
});
