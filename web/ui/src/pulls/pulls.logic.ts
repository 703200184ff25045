// What a pull request's badge shows, and which link of a conversation an address means.

import type { LinkSource, PullLink } from "../api/types";
import { isWebAddress } from "../lib/address.logic";

export type Tone = "open" | "review" | "merged" | "closed" | "draft" | "unknown";

const sources: Record<LinkSource, string> = {
  manual: "Linked by hand",
  agent: "Linked by an agent",
  created: "Opened by this conversation",
  branch: "Found by its branch",
};

const reviews = {
  required: "needs review",
  changes_requested: "changes requested",
  approved: "approved",
};

/** The links that count, each once, the one to show first. A worktree shows none that was closed. */
export function shown(pulls: readonly PullLink[] = [], worktree = false): PullLink[] {
  const live = pulls.filter(
    ({ unlinked, status }) => !unlinked && !(worktree && status?.state === "closed"),
  );
  return live.filter((link, at) => live.findIndex(({ url }) => url === link.url) === at);
}

export function toneOf({ status, stale }: PullLink): Tone {
  if (!status || stale) return "unknown";
  const needsHuman = status.review === "required" || status.review === "changes_requested";
  return status.state === "open" && needsHuman ? "review" : status.state;
}

export function isFailing(link: PullLink): boolean {
  return link.status?.checks === "failing" && ["open", "review", "draft"].includes(toneOf(link));
}

/** Its state in words, such as "open, needs review, checks failing". */
export function stateOf(link: PullLink): string {
  const { status, stale } = link;
  if (!status) return "state unknown";
  if (stale) return `state unknown, last ${status.state}`;
  const review = status.state === "open" && status.review && reviews[status.review];
  return [status.state, review, isFailing(link) && "checks failing"].filter(Boolean).join(", ");
}

/** As `owner/repo#42`. */
export function nameOf({ repository, number }: PullLink): string {
  return `${repository.slice(repository.indexOf("/") + 1)}#${number}`;
}

export function sourceOf({ source, unlinked }: PullLink): string {
  return unlinked ? "Unlinked" : sources[source];
}

/** The repository and number of the pull request that a web address leads to. */
export function pullAt(href: string): Pick<PullLink, "repository" | "number"> | null {
  if (!isWebAddress(href)) return null;
  const { hostname, pathname } = new URL(href);
  const [, path, number] =
    /^(\/[^/]+\/.+?)\/(?:pull|(?:-\/)?merge_requests)\/(\d+)(?:\/|$)/.exec(pathname) ?? [];
  const host = hostname.replace(/^www\.github\.com$/, "github.com");
  return path ? { repository: `${host}${path}`.toLowerCase(), number: Number(number) } : null;
}

/** The link, not unlinked, that a web address leads to. */
export function linkAt(pulls: readonly PullLink[] | undefined, href: string): PullLink | undefined {
  const at = pullAt(href);
  return shown(pulls).find((it) => it.repository === at?.repository && it.number === at.number);
}

/** The linked pull request that is known to be open from a branch. */
export function openFrom(
  pulls: readonly PullLink[] | undefined,
  branch: string | null,
): PullLink | undefined {
  return shown(pulls).find(
    ({ status, stale }) =>
      !stale && status?.branch === branch && ["open", "draft"].includes(status.state),
  );
}
