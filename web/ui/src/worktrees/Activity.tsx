// What pan has done for the user: on the timeline where it happened, and all together in the log.

import "./worktrees.css";

import {
  ArrowLeftRight,
  ChevronRight,
  FolderGit2,
  FolderX,
  GitBranch,
  GitCommitHorizontal,
  GitPullRequest,
  History,
  SquareTerminal,
  Undo2,
  Upload,
  type LucideIcon,
} from "lucide-react";
import { useState } from "react";
import type { Aside, Deed } from "../api/types";
import { useCommand } from "../commands/commands";
import { pullAt } from "../pulls/pulls.logic";
import { useAsides } from "../timeline/asides";
import { Block } from "../timeline/Body";
import { Age } from "../ui/Age";
import { IconButton } from "../ui/IconButton";
import { Sentence } from "../ui/Notices";
import { Popover } from "../ui/Popover";

type Done = Extract<Aside, { kind: "deed" }>;

const icons: Record<Deed, LucideIcon> = {
  restore: ArrowLeftRight,
  worktree: FolderGit2,
  script: SquareTerminal,
  branch: GitBranch,
  revert: Undo2,
  commit: GitCommitHorizontal,
  push: Upload,
  pull_request: GitPullRequest,
  cleanup: FolderX,
};

/** The activity log, newest first, behind a button. */
export function Activity({ id }: { id: string }) {
  const deeds = useAsides(id, null).filter((aside) => aside.kind === "deed");
  const [open, setOpen] = useState(false);
  useCommand({ id: "conversation.activity", run: () => setOpen(true) });
  return (
    <Popover
      title="Activity"
      align="end"
      open={open}
      onOpenChange={setOpen}
      trigger={<IconButton icon={History} label="Activity" command="conversation.activity" />}
    >
      {deeds.length === 0 ? (
        <p className="hint">
          Nothing yet. Restores, worktrees, scripts, reverts and cleanups are listed here.
        </p>
      ) : (
        <ol className="activity">
          {deeds.toReversed().map((deed) => (
            <li key={deed.at}>
              <DeedLine deed={deed} dated />
            </li>
          ))}
        </ol>
      )}
    </Popover>
  );
}

/** One deed. Its output is folded unless it failed. */
export function DeedLine({ deed, dated }: { deed: Done; dated?: boolean }) {
  const { what, text, output, failed, at } = deed;
  const Icon = icons[what];
  const face = (
    <>
      <Icon />
      <span className={dated ? "grow" : undefined}>
        {what === "pull_request" ? <Linked text={text} /> : <Sentence text={text} />}
        {output && <ChevronRight className="chevron" />}
      </span>
      {dated && (
        <span className="aside">
          <Age at={at} />
        </span>
      )}
    </>
  );
  return output ? (
    <details className="deed" data-failed={failed} open={failed && !dated}>
      <summary>{face}</summary>
      <div className="card">
        <Block text={output} />
      </div>
    </details>
  ) : (
    <div className="deed" data-failed={failed}>
      <p>{face}</p>
    </div>
  );
}

/** A sentence in which a pull request's address can be followed. */
function Linked({ text }: { text: string }) {
  const [, before = "", url = "", after = ""] = /^(.*?)(https?:\/\/[!-~]+)(.*)$/.exec(text) ?? [];
  if (!pullAt(url)) return <Sentence text={text} />;
  return (
    <>
      <Sentence text={before} />
      <a href={url} target="_blank" rel="noreferrer">
        {url}
      </a>
      <Sentence text={after} />
    </>
  );
}
