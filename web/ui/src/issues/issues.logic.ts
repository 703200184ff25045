// The issues that conversations are linked to, by project.

import type { Conversation, Project, PullLink } from "../api/types";
import { isWebAddress } from "../lib/address.logic";
import { groupBy } from "../lib/group.logic";

export interface LinkedIssue {
  key: string;
  /** As a conversation stores it; a web address if any of them has one. */
  link: string;
  rows: Conversation[];
  /** Those of all its conversations. */
  pulls: PullLink[];
}

/** Projects, issues and conversations all keep the order of `rows`. */
export function issuesByProject(
  rows: readonly Conversation[],
): { project: Project; issues: LinkedIssue[] }[] {
  const linked = rows.filter((row): row is Conversation & { issue: string } => row.issue !== null);
  return [...groupBy(linked, (row) => row.project.key).values()].map((own) => {
    const { project } = own[0]!;
    const issues = [...groupBy(own, ({ issue }) => issueKey(issue, project.key))].map(
      ([key, same]) => ({
        key,
        link: (same.find(({ issue }) => isWebAddress(issue)) ?? same[0]!).issue,
        rows: same,
        pulls: same.flatMap(({ pulls }) => pulls ?? []),
      }),
    );
    return { project, issues };
  });
}

/** The same for `4`, `#4`, `acme/shop#4` and its address, within that project. */
export function issueKey(issue: string, project: string): string {
  const [text, own] = [issue.toLowerCase(), project.toLowerCase()];
  const [, host, repository, numbered] = PAGE.exec(text) ?? [];
  if (host) return `${host}${repository}#${numbered}`;
  const [, path, number] = /^(?:([^:#]*)#)?(\d+)$/.exec(text) ?? [];
  if (!number) return text;
  return `${path ? `${own.split("/")[0]}/${path}` : own}#${number}`;
}

const PAGE =
  /^https?:\/\/(?:www\.)?([^/:]+)(?::\d+)?(\/.+?)(?:\/-)?\/(?:issues|work_items)\/(\d+)(?:[/?#]|$)/;
