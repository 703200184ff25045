import { expect, test } from "vitest";
import { stateLabel } from "../lib/state.logic";
import { byUrgency, inboxLines, needsUser, sweep } from "./inbox.logic";

const NOW = 1000;
const [past, future] = [new Date(500).toISOString(), new Date(2000).toISOString()];
const row = (id, state, more = {}) => ({
  id,
  state,
  project: { key: id[0] },
  snoozed_until: null,
  woke: false,
  ...more,
});
const sketch = (rows, opened = []) =>
  inboxLines(byUrgency(rows), opened, NOW)
    .map(({ key }) => key.replace("project ", "#"))
    .join(" ");
const needing = (more) =>
  ["blocked", "input", "running", "error", "unseen", "idle"].filter((state) =>
    needsUser(row("p", state, more), NOW),
  );

test("the project with the most urgent row comes first, and so does that row", () => {
  const states = ["stopped", "idle", "unseen", "error", "running", "input"];
  const rows = [
    ...states.map((state) => row(`p-${state}`, state)),
    row("q1", "idle"),
    row("q2", "blocked"),
  ];
  expect(sketch(rows)).toBe("#q q2 q1 #p p-input p-running p-error p-unseen p-idle p-stopped");
});

test("a row is in one fold at most, and leaves Snoozed when its time comes or it wakes", () => {
  const rows = [
    row("p1", "idle", { snoozed_until: future }),
    row("p2", "idle", { snoozed_until: past }),
    row("p3", "input", { snoozed_until: future, woke: true }),
    row("p4", "idle", { settled: true }),
    row("p5", "idle", { settled: true, archived: true }),
  ];
  expect(sketch(rows, ["Snoozed", "Archived"])).toBe("#p p3 p2 Snoozed p1 Settled Archived p5");
  expect(sketch(rows.slice(3))).toBe("clear Settled Archived");
});

test("a row that was put away needs the user only while its agent waits", () => {
  expect(needing({})).toEqual(["blocked", "input", "error", "unseen"]);
  for (const away of [{ settled: true }, { archived: true }, { snoozed_until: future }])
    expect(needing(away)).toEqual(["blocked", "input"]);
});

test("a sweep reaches every row though seen ones drop out, and then starts over", () => {
  let [waiting, visited, open] = [["a", "b", "c", "d"], [], undefined];
  const order = [];
  for (let press = 0; press < 6; press++) {
    ({ next: open, visited } = sweep(waiting, visited, open));
    order.push(open);
    if (open === "c") waiting = ["a", "b", "d"];
  }
  expect(order.join("")).toBe("abcdab");
  expect(sweep(waiting, visited, undefined).next).toBe("a");
  expect(sweep([], visited, "b").next).toBeUndefined();
});

test("a state is named by its activity or its trouble", () => {
  expect(stateLabel({ state: "running", activity: "starting" })).toBe("Starting agent…");
  expect(stateLabel({ state: "error", trouble: { cause: "not_signed_in" } })).toBe("Not signed in");
  expect(stateLabel({ state: "blocked", activity: "starting" })).toBe("Needs approval");
});
