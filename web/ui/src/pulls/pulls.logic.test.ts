import { expect, test } from "vitest";
import type { PullLink, PullStatus } from "../api/types";
import { isFailing, linkAt, openFrom, pullAt, shown, stateOf, toneOf } from "./pulls.logic";

function link(number: number, status: Partial<PullStatus>, more: Partial<PullLink> = {}): PullLink {
  const plain = { title: "", author: "", branch: "", review: null, checks: null };
  return {
    repository: "github.com/acme/shop",
    number,
    url: `https://github.com/acme/shop/pull/${number}`,
    source: "branch",
    unlinked: false,
    stale: false,
    status: { ...plain, state: "open", ...status },
    ...more,
  };
}

test("a badge's colour follows the state, and only an open one can need a review", () => {
  const states = ["open", "draft", "merged", "closed"] as const;
  const tones = states.map((state) => toneOf(link(1, { state, review: "required" })));
  expect(tones).toEqual(["review", "draft", "merged", "closed"]);
  expect(toneOf(link(1, { review: "approved" }))).toBe("open");
});

test("a branch has an open pull request only while that is known", () => {
  const branch = "cart";
  const others = [
    link(1, { branch, state: "merged" }),
    link(2, { branch }, { stale: true }),
    link(3, {}),
  ];
  expect(openFrom(others, branch)).toBeUndefined();
  expect(openFrom([...others, link(4, { branch, state: "draft" })], branch)?.number).toBe(4);
});

test("failing checks are marked until it is over", () => {
  const failing = link(1, { checks: "failing", review: "changes_requested" });
  expect(stateOf(failing)).toBe("open, changes requested, checks failing");
  expect(isFailing(link(1, { checks: "failing", state: "merged" }))).toBe(false);
});

test("with no answer from the forge, the state is unknown", () => {
  const links = [link(1, {}, { status: null }), link(1, { checks: "failing" }, { stale: true })];
  expect(links.map(toneOf)).toEqual(["unknown", "unknown"]);
  expect(links.map(stateOf)).toEqual(["state unknown", "state unknown, last open"]);
});

test("an unlinked one is hidden, and on a worktree a closed one too", () => {
  const links = [
    link(1, { state: "closed" }),
    link(2, {}),
    link(2, {}),
    link(3, {}, { unlinked: true }),
  ];
  expect(shown(links).map(({ number }) => number)).toEqual([1, 2]);
  expect(shown(links, true).map(({ number }) => number)).toEqual([2]);
});

test("any page of a pull request leads to its link", () => {
  expect(linkAt([link(4, {})], "https://github.com/Acme/shop/pull/4/files#a")?.number).toBe(4);
  expect(linkAt([link(4, {})], "https://github.com/acme/other/pull/4")).toBeUndefined();
  expect(pullAt("https://code.example/a/b/c/-/merge_requests/7")).toEqual({
    repository: "code.example/a/b/c",
    number: 7,
  });
  expect(pullAt("https://github.com/acme/shop/pull/new/cart")).toBeNull();
  expect(pullAt("javascript://github.com/acme/shop/pull/4")).toBeNull();
});
