// The branch that a conversation is on, and the banner for a worktree that has left its own.

import "./worktrees.css";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Copy, FolderGit2, GitBranch, SquareTerminal, TriangleAlert } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { call, onEvent } from "../api/client";
import { refresh, useRow } from "../api/queries";
import type { Conversation } from "../api/types";
import { clean } from "../lib/text.logic";
import { drivable } from "../remote/machine";
import { openShell } from "../terminal/shells";
import { Menu, MenuItem } from "../ui/Menu";
import { report, tell } from "../ui/Toasts";

export function BranchChip({ row }: { row: Conversation }) {
  const { id, local } = row;
  const place = useWhereabouts(id);
  if (!place) return null;
  const branch = clean(place.branch);
  return (
    <Menu
      trigger={
        <button
          type="button"
          className={place.moved ? "chip branch warning" : "chip branch"}
          aria-label={`Branch: ${branch}`}
          title={clean(place.folder)}
        >
          {place.linked ? <FolderGit2 /> : <GitBranch />}
          <span className="truncate">{branch}</span>
        </button>
      }
    >
      {drivable(row) && (
        <MenuItem icon={SquareTerminal} onClick={() => openShell({ id })}>
          Open a terminal in the checkout
        </MenuItem>
      )}
      <MenuItem icon={Copy} onClick={() => copy("Branch name", place.branch)}>
        Copy the branch's name
      </MenuItem>
      <MenuItem icon={Copy} onClick={() => copy("Path", place.folder)}>
        Copy the checkout's path
      </MenuItem>
      {local && place.linked && (
        <MenuItem icon={FolderGit2} onClick={() => navigate("/projects")}>
          All worktrees
        </MenuItem>
      )}
    </Menu>
  );
}

export function MovedBanner({ id }: { id: string }) {
  const moved = useWhereabouts(id)?.moved;
  const { mutate, isPending } = useMutation({
    mutationFn: (stay: boolean) => call({ type: "switch_back", id, stay }),
    onSuccess: () => refresh(["whereabouts", id]),
    onError: report,
  });
  if (!moved) return null;
  return (
    <div className="callout warning moved" role="alert">
      <TriangleAlert />
      <div>
        This worktree moved from <code>{clean(moved.from)}</code> to <code>{clean(moved.to)}</code>.
      </div>
      <button type="button" className="button" disabled={isPending} onClick={() => mutate(true)}>
        Stay here
      </button>
      <button type="button" className="button" disabled={isPending} onClick={() => mutate(false)}>
        Switch back
      </button>
    </div>
  );
}

/** The conversation's checkout, if it has exactly one. */
export function useWhereabouts(id: string) {
  // No event tells of a checkout in the user's own folder, so each end of a turn looks again.
  const { state, machine, cwd } = useRow(id) ?? {};
  return useQuery({
    queryKey: ["whereabouts", id, state, machine, cwd],
    placeholderData: keepPreviousData,
    gcTime: 0,
    queryFn: () => call({ type: "whereabouts", id }),
    staleTime: 0,
  }).data;
}

function copy(what: string, text: string): void {
  navigator.clipboard.writeText(text).then(() => tell(`${what} copied`), report);
}

// The node logs each worktree that it makes or removes, and each move.
onEvent((event) => {
  if (event.type === "reset" || event.type === "asides") void refresh(["whereabouts"]);
});
