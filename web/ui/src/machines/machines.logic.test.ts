import { expect, test } from "vitest";
import { addLine, caveat, joinLine, safety } from "./machines.logic";

test("the join line can be pasted into a shell", () => {
  expect(joinLine({ code: "ab-12", addresses: [] })).toBe("pan vault join ab-12");
  expect(joinLine({ code: "ab-12", addresses: ["[::1]:7", "x:7"] })).toBe(
    "pan vault join ab-12 --peer '[::1]:7'",
  );
});

test("the lid comes with its reason", () => {
  expect(safety({ lid: { can_close: false, reason: "Why." } })).toBe("Keep the lid open. Why.");
});

test("a change of sharing says what it left as it was", () => {
  expect(caveat("shop", true, { already_sent: 2, kept_back: 3 })).toMatch(
    "already has 2 conversations of shop",
  );
  expect(caveat("shop", false, { already_sent: 2, kept_back: 1 })).toMatch(
    "still keeps back 1 conversation",
  );
  expect(caveat("shop", true, { already_sent: 0, kept_back: 3 })).toBeNull();
});

test("only a plain host is typed into the shell", () => {
  expect(addLine(" me@nas ", true)).toBe("pan vault add me@nas --keeper");
  expect(addLine("ssh://[::1]:22", false)).toBe("pan vault add 'ssh://[::1]:22'");
  for (const typed of ["", "-v", "a b", "a\nb", "$(a)"]) expect(addLine(typed, true)).toBeNull();
});
