import { expect, test } from "vitest";
import { intent, slashCommands, tokenAt } from "./input.logic";

test.each([
  ["!git status", { is: "shell", command: "git status", shared: true }],
  ["!! npm test\n", { is: "shell", command: "npm test", shared: false }],
  ["!!", { is: "mistake" }],
  [" !not a command", { is: "message", text: " !not a command" }],
  ["/name  Fix login ", { is: "name", rest: "Fix login" }],
  ["/name", { is: "mistake" }],
  ["/compact keep the plan", { is: "compact", text: "/compact keep the plan" }],
  ["/run make", { is: "message", text: expect.stringMatching(/^Run .*: make$/) }],
  ["/summarize", { is: "message", text: expect.stringMatching(/^Summarize this/) }],
  ["/review 12", { is: "message", text: "/review 12" }],
  ["/usr/bin is full", { is: "message", text: "/usr/bin is full" }],
])("%j has its meaning", (text, meant) => expect(intent(text)).toMatchObject(meant));

test.each([
  ["/co|", { mark: "/", query: "co", start: 0, end: 3 }],
  ["see @src/ma|in.rs now", { mark: "@", query: "src/ma", start: 4, end: 16 }],
  ["(@|)", { mark: "@", query: "", start: 1, end: 2 }],
  ["see /co|", null],
  ["me@example|", null],
  ["!ls @|", null],
  ["@done |", null],
])("the menu for %j", (text, token) =>
  expect(tokenAt(text.replace("|", ""), text.indexOf("|"))).toEqual(token),
);

test("commands that begin with the query come first, and pan's hide the agent's namesakes", () => {
  const agents = ["compact", "recap", "co"].map((name) => ({ name, description: "" }));
  const names = (query, begun) => slashCommands(query, agents, begun).map(({ name }) => name);
  expect(names("co", true)).toEqual(["co", "compact", "copy"]);
  expect(names("c", false)).toEqual(["co", "search", "recap"]);
});
