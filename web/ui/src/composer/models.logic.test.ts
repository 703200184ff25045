import { expect, test } from "vitest";
import { modelGroups, pickable } from "./models.logic";

const codex = { name: "codex", harness: "codex", trouble: null };
const pi = { name: "pi", harness: "pi", trouble: null };
const absent = { name: "opencode", harness: "opencode", trouble: { cause: "not_installed" } };
const alpha = { id: "lab/alpha", name: "Alpha", price: { input: 3, output: 15 } };
const beta = { id: "beta", name: "Beta", price: null };

test("the current agent comes first, and one that cannot take over is left out", () => {
  expect(pickable([codex, absent, pi], "pi")).toEqual([pi, codex]);
  const busy = (to) => (to === pi ? undefined : { detail: "Later", disabled: true });
  expect(pickable([codex, pi], "pi", busy)).toEqual([pi]);
});

test("a model is found by its agent's name too, under what picking it does", () => {
  const converts = (to) => (to === pi ? undefined : { detail: "Makes a copy" });
  const groups = modelGroups([pi, codex], [[alpha], [alpha, beta]], "codex alp", converts);
  expect(groups).toMatchObject([
    { name: "Pi", models: [] },
    { name: "Codex · Makes a copy", models: [{ label: "Alpha", aside: "lab/alpha · $3 / $15" }] },
  ]);
});
