// What a new worktree can start from.

import { useQuery } from "@tanstack/react-query";
import { GitBranch, GitCommitHorizontal, GitPullRequest, GitPullRequestDraft } from "lucide-react";
import { useState } from "react";
import { ApiError, call } from "../api/client";
import type { Targets } from "../api/types";
import { matching } from "../lib/match.logic";
import { clean } from "../lib/text.logic";
import { useMachine } from "../remote/machine";
import { Picker } from "../ui/Picker";
import { pullNumber } from "./target.logic";

const MOST_BRANCHES = 100;

interface Props<T> {
  onPick: (picked: T) => void;
  onClose: () => void;
}

export function BasePicker({ offered, onPick, onClose }: Props<string> & { offered: Targets }) {
  const [query, setQuery] = useState("");
  const typed = query.trim();
  const branches = matching(offered.branches, typed, (name) => name)
    .slice(0, MOST_BRANCHES)
    .map((name) => ({
      key: name,
      icon: <GitBranch />,
      label: clean(name),
      aside: name === offered.branch && "checked out",
      run: () => onPick(name),
    }));
  const other = { key: " ", icon: <GitCommitHorizontal />, label: typed, run: () => onPick(typed) };
  return (
    <Picker
      label="Base branch"
      placeholder="A branch, a tag or a commit"
      empty="The repository has no branch yet."
      groups={[
        { name: "Branches", options: branches },
        { name: "As typed", options: typed && !offered.branches.includes(typed) ? [other] : [] },
      ]}
      {...{ query, setQuery, onClose }}
    />
  );
}

/** The open pull requests as the forge lists them now. A number works without it. */
export function PullPicker({ cwd, onPick, onClose }: Props<number> & { cwd: string }) {
  const [query, setQuery] = useState("");
  const machine = useMachine();
  const { data, error } = useQuery({
    queryKey: ["open pulls", cwd, machine],
    queryFn: () => call({ type: "open_pulls", cwd }, machine),
    gcTime: 0,
  });
  const pulls = matching(data ?? [], query, (it) => `#${it.number} ${it.title} ${it.branch}`);
  const typed = pullNumber(query);
  const open = pulls.map(({ number, title, author, state }) => ({
    key: String(number),
    icon: state === "draft" ? <GitPullRequestDraft /> : <GitPullRequest />,
    label: clean(`#${number} ${title}`),
    aside: clean(author),
    run: () => onPick(number),
  }));
  const unlisted = (typed && pulls.every(({ number }) => number !== typed) ? [typed] : []).map(
    (number) => ({
      key: String(number),
      icon: <GitPullRequest />,
      label: `#${number}`,
      run: () => onPick(number),
    }),
  );
  const none = data ? "No open pull request matches." : "Asking for the open pull requests…";
  const why =
    error && [error.message, error instanceof ApiError && error.hint].filter(Boolean).join(" ");
  return (
    <Picker
      label="Pull request"
      placeholder="A title, a branch or a number"
      empty={why ? `${why} You can still type a number.` : none}
      groups={[
        { name: "Open", options: open },
        { name: "By number", options: unlisted },
      ]}
      {...{ query, setQuery, onClose }}
    />
  );
}
