import { expect, test } from "vitest";
import { orderOf } from "./orders.logic";

test.each([
  ["defer", "1h30m check\nCI", { to: "defer", delay: 5_400_000, prompt: "check\nCI" }],
  ["resume", "45s", { to: "defer", delay: 45_000, prompt: "" }],
  ["resume", "", { to: "go" }],
  ["loop", "3 fix a test", { change: { mode: "loop", limit: 3, prompt: "fix a test" } }],
  ["goal", "pause", { change: { is: "pause" } }],
  ["goal", "pause the music", { change: { mode: "mission", prompt: "pause the music" } }],
  ["nudge", "", { change: { mode: "nudge", prompt: "" } }],
])("/%s %j", (name, rest, order) => expect(orderOf(name, rest)).toMatchObject(order));

test.each([
  ["defer", "30 minutes"],
  ["defer", "-5m"],
  ["loop", "3"],
  ["loop", "often fix it"],
])("/%s %j is a mistake", (name, rest) => expect(orderOf(name, rest)).toContain(`/${name}`));
