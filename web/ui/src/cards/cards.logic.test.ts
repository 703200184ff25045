import { expect, test } from "vitest";
import { answerOf, NOTHING_GIVEN, withPick, withText } from "./cards.logic";

const options = [{ label: "Red" }, { label: "Blue" }];

test("a lone pick and free text replace each other", () => {
  const step = { options, multiple: false };
  const typed = withText(step, withPick(step, NOTHING_GIVEN, "Red"), " teal ");
  expect(answerOf(typed)).toEqual(["teal"]);
  expect(answerOf(withPick(step, typed, "Blue"))).toEqual(["Blue"]);
});

test("several picks toggle, keep the options' order, and go with free text", () => {
  const step = { options, multiple: true };
  const both = withPick(step, withPick(step, NOTHING_GIVEN, "Blue"), "Red");
  expect(answerOf(withText(step, both, "teal"))).toEqual(["Red", "Blue", "teal"]);
  expect(answerOf(withPick(step, both, "Red"))).toEqual(["Blue"]);
});
