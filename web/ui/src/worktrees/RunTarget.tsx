// The chips that say where a new conversation will run.

import "./worktrees.css";

import {
  ChevronDown,
  CloudDownload,
  FolderGit2,
  GitBranch,
  GitBranchPlus,
  GitPullRequest,
  Laptop,
} from "lucide-react";
import { useState } from "react";
import { clean } from "../lib/text.logic";
import { Menu, MenuChoice, MenuItem, MenuLabel, MenuSeparator } from "../ui/Menu";
import { BasePicker, PullPicker } from "./Pickers";
import type { Aim } from "./target";
import { LOCAL, targetName } from "./target.logic";

const icons = {
  local: Laptop,
  new_worktree: GitBranchPlus,
  worktree: FolderGit2,
  pull_request: GitPullRequest,
};

/** Draws nothing for a folder that is in no repository. */
export function RunTarget({ aim: { folder, offered, target, pick, refetch } }: { aim: Aim }) {
  const [picker, setPicker] = useState<"base" | "pull" | null>(null);
  if (!offered) return null;
  const [Icon, name] = [icons[target.is], clean(targetName(target, offered))];
  const here = clean(offered.branch ?? "HEAD");
  const close = () => setPicker(null);
  return (
    <>
      <Menu
        onOpenChange={(open) => open && refetch()}
        trigger={
          <button type="button" className="pick" aria-label={`Runs in: ${name}`}>
            <Icon />
            <span className="truncate">{name}</span>
            <ChevronDown />
          </button>
        }
      >
        <MenuChoice
          icon={Laptop}
          chosen={target.is === "local"}
          detail={`The folder itself, on ${here}`}
          onClick={() => pick(LOCAL)}
        >
          Local
        </MenuChoice>
        <MenuChoice
          icon={GitBranchPlus}
          chosen={target.is === "new_worktree"}
          detail="A checkout and a branch of its own"
          onClick={() =>
            target.is === "new_worktree" || pick({ is: "new_worktree", base: null, fetch: false })
          }
        >
          New worktree
        </MenuChoice>
        {offered.remote && (
          <MenuItem icon={GitPullRequest} onClick={() => setPicker("pull")}>
            Pull request…
          </MenuItem>
        )}
        {offered.worktrees.length > 0 && (
          <>
            <MenuSeparator />
            <MenuLabel>Existing worktrees</MenuLabel>
          </>
        )}
        {offered.worktrees.map((worktree) => (
          <MenuChoice
            key={worktree.folder}
            icon={FolderGit2}
            chosen={target.is === "worktree" && target.name === worktree.folder}
            aside={!worktree.linked && "main checkout"}
            onClick={() => pick({ is: "worktree", name: worktree.folder })}
          >
            {clean(worktree.branch)}
          </MenuChoice>
        ))}
      </Menu>
      {target.is === "new_worktree" && (
        <>
          <button
            type="button"
            className="pick"
            aria-label={`Cut from ${clean(target.base ?? here)}`}
            aria-haspopup="dialog"
            title="The worktree starts from its last commit. Uncommitted changes stay behind."
            onClick={() => setPicker("base")}
          >
            <GitBranch />
            <span className="truncate">from {clean(target.base ?? here)}</span>
            <ChevronDown />
          </button>
          {offered.remote && (
            <button
              type="button"
              className="pick toggle"
              aria-pressed={target.fetch}
              title={`Start from the branch as ${clean(offered.remote)} has it now`}
              onClick={() => pick({ ...target, fetch: !target.fetch })}
            >
              <CloudDownload />
              Fetch first
            </button>
          )}
          {picker === "base" && (
            <BasePicker
              offered={offered}
              onPick={(base) => pick({ ...target, base })}
              onClose={close}
            />
          )}
        </>
      )}
      {picker === "pull" && (
        <PullPicker
          cwd={folder}
          onPick={(number) => pick({ is: "pull_request", number })}
          onClose={close}
        />
      )}
    </>
  );
}
