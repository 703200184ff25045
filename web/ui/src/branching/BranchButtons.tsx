// Branching from one message, and reading a branch that was left.

import { useMutation, useQuery } from "@tanstack/react-query";
import { GitFork, History, ListTree } from "lucide-react";
import { Link, Redirect } from "wouter";
import { call } from "../api/client";
import { known } from "../api/queries";
import type { Conversation, Item } from "../api/types";
import { conversationPath } from "../routes";
import { layer } from "../shell/layer";
import { IconButton } from "../ui/IconButton";
import { Callout } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { branch, goTo } from "./actions";

/** Fork and Rewind, in a message's toolbar. */
export function MessageBranching({ id, item }: { id: string; item: Item }) {
  const forking = useMutation({ mutationFn: () => branch(id, { at: item.id }), onError: report });
  const rewind = () => {
    const row = known.get().find((entry) => entry.row.id === id)?.row;
    if (row) layer.set({ is: "rewind", row, item: item.id });
  };
  return (
    <>
      <IconButton
        icon={GitFork}
        label="Fork from here"
        disabled={forking.isPending}
        onClick={() => forking.mutate()}
      />
      <IconButton icon={History} label="Rewind to before this turn" onClick={rewind} />
    </>
  );
}

export function TreeButton({ conversation: row }: { conversation: Conversation }) {
  return (
    <button
      type="button"
      className="button quiet"
      title="Branches"
      onClick={() => layer.set({ is: "tree", row })}
    >
      <ListTree />
      <span className="unseen">Branches</span>
    </button>
  );
}

/** Heads the timeline of a branch that was left. */
export function BranchBar({ id, version }: { id: string; version: string }) {
  const going = useMutation({
    mutationFn: async () => {
      const window = { at: "last" } as const;
      const last = { id: `${id}@${version}`, subagent: null, window, limit: 1, whole: false };
      const [end] = (await call({ type: "timeline", ...last })).items;
      if (end) await goTo(id, end.id);
    },
    onError: report,
  });
  return (
    <div className="subagent-bar">
      <ListTree />
      <strong className="grow truncate">Another branch</strong>
      <button
        type="button"
        className="button"
        disabled={going.isPending}
        onClick={() => going.mutate()}
      >
        Return to it
      </button>
      <Link href={conversationPath(id)} className="button">
        Back
      </Link>
    </div>
  );
}

/** Opens the branch that has an item which the timeline lacks, or says that none has. */
export function Lost({ id, item }: { id: string; item: string | null }) {
  const { data: version, isLoading } = useQuery({
    queryKey: ["branch with", id, item],
    queryFn: () => (item ? call({ type: "branch_with", id, item }) : null),
    gcTime: 0,
  });
  if (version) return <Redirect replace to={conversationPath(id, { item, branch: version })} />;
  if (isLoading) return null;
  return <Callout>That message is no longer on this timeline, so this is its end.</Callout>;
}
