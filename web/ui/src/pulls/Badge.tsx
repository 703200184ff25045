import "./pulls.css";

import {
  CircleHelp,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  X,
  type LucideIcon,
} from "lucide-react";
import type { MouseEvent } from "react";
import type { PullLink } from "../api/types";
import { isWebAddress } from "../lib/address.logic";
import { clean } from "../lib/text.logic";
import { isFailing, nameOf, shown, stateOf, toneOf, type Tone } from "./pulls.logic";

const icons: Record<Tone, LucideIcon> = {
  open: GitPullRequest,
  review: GitPullRequest,
  draft: GitPullRequestDraft,
  merged: GitMerge,
  closed: GitPullRequestClosed,
  unknown: CircleHelp,
};

interface Props {
  pulls: readonly PullLink[] | undefined;
  worktree?: boolean;
  /** It is inside a link, which cannot hold another. */
  inLink?: boolean;
}

/** The first of some pull requests, and how many more there are. A click opens it. */
export function PullBadge({ pulls, worktree, inLink }: Props) {
  const [first, ...more] = shown(pulls, worktree);
  return first && <Badge link={first} more={more.length} inLink={inLink} />;
}

export function Badge(props: { link: PullLink; more?: number; inLink?: boolean }) {
  const { link, more = 0, inLink } = props;
  const [tone, state] = [toneOf(link), stateOf(link)];
  const Icon = icons[tone];
  const shared = {
    className: "chip pull",
    "data-tone": tone,
    title: clean([`${nameOf(link)} · ${state}`, link.status?.title].filter(Boolean).join("\n")),
  };
  const face = (
    <>
      <Icon />#{link.number}
      <span className="unseen">, {state}</span>
      {isFailing(link) && <X className="failing" />}
      {more > 0 && <span>+{more}</span>}
    </>
  );
  if (!isWebAddress(link.url)) return <span {...shared}>{face}</span>;
  const open = (event: MouseEvent) => {
    event.preventDefault();
    event.stopPropagation();
    window.open(link.url, "_blank", "noreferrer");
  };
  return inLink ? (
    // oxlint-disable-next-line jsx-a11y/click-events-have-key-events, jsx-a11y/no-static-element-interactions -- The row's menu leads there by keys.
    <span {...shared} onClick={open}>
      {face}
    </span>
  ) : (
    <a {...shared} href={link.url} target="_blank" rel="noreferrer">
      {face}
    </a>
  );
}
