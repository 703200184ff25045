import { expect, test } from "vitest";
import { firstChoices, focusLength, optionsOf } from "./handoff.logic";

const filled = { ...firstChoices("the parser"), authorModel: "small", title: " " };

test("a focus opens the dialog on a handoff, and nothing else on a summary", () => {
  expect([undefined, ""].map((focus) => firstChoices(focus).way)).toEqual(["summary", "handoff"]);
});

test("a choice that is hidden is not sent", () => {
  expect(optionsOf(filled)).toEqual({
    intent: "handoff",
    focus: "the parser",
    author: "external",
    author_model: "small",
    hold: false,
  });
  expect(optionsOf({ ...filled, author: "source" }).author_model).toBeUndefined();
  expect(optionsOf({ ...filled, way: "summary", fast: true })).toEqual({
    intent: "fast",
    hold: false,
  });
});

test("a focus is measured in characters", () => {
  expect(focusLength(" 🌱a ")).toBe(2);
});
