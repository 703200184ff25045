import { expect, test } from "vitest";
import { picked, priceTag, resolved } from "./setup.logic";

const setup = { model: null, effort: null, thinking: null, mode: { value: "ask" } };
const offer = {
  defaults: { model: "big", effort: "max" },
  models: [
    { id: "big", efforts: ["low", "max"], default_effort: "low" },
    { id: "small", efforts: ["low"], default_effort: "low" },
    { id: "plain", efforts: [], default_effort: null },
  ],
};
const effort = (model) => resolved(picked(setup, { model }), offer).effort?.value;

test("gaps are filled by the agent's defaults, and picks are the user's", () => {
  expect(resolved(picked(setup, { thinking: false }), offer)).toMatchObject({
    model: { value: "big", source: "default" },
    effort: { value: "max", source: "default" },
    thinking: { value: false, source: "set" },
  });
});

test("an effort that the model lacks is not shown", () => {
  expect([effort("small"), effort("plain")]).toEqual(["low", undefined]);
});

test("prices have cents only where they need them", () => {
  expect(priceTag({ input: 0.8, output: 15 })).toBe("$0.80 / $15");
  expect(priceTag({ input: 0, output: 0 })).toBe("Free");
});
