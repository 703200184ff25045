// Where a conversation's children came from, on its timeline.

import { useQuery } from "@tanstack/react-query";
import { ArrowRightLeft, Copy, FileText, GitFork, History, type LucideIcon } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { call } from "../api/client";
import { fetchRows, known, useRow } from "../api/queries";
import type { ChildKind } from "../api/types";
import { useStore } from "../lib/store";
import { conversationPath } from "../routes";
import type { Child } from "../timeline/rows.logic";
import { MachineChip, titleOf } from "../ui/Marks";

const KINDS: Record<ChildKind, [LucideIcon, string]> = {
  fork: [GitFork, "Forked to"],
  rewind: [History, "Rewound to"],
  clone: [Copy, "Copied to"],
  conversion: [ArrowRightLeft, "Converted to"],
  summary: [FileText, "Summarized into"],
  handoff: [FileText, "Handed off to"],
};

/** The children of a conversation whose source is known, live. */
export function useChildren(id: string): readonly Child[] {
  useQuery({
    queryKey: ["conversation", id, "children"],
    queryFn: () =>
      fetchRows(async () => (await call({ type: "list", filter: { parent: id } })).conversations),
  });
  // As text, so that a child's turns do not have the parent's rows worked out again.
  const text = useStore(known, (all) => {
    const rows = all.flatMap(({ row }) => (row.parent === id && row.origin ? row : []));
    const children = rows.map((row) => ({ id: row.id, after: row.origin?.item ?? null }));
    return JSON.stringify(children.toSorted((a, b) => a.id.localeCompare(b.id)));
  });
  return useMemo(() => JSON.parse(text), [text]);
}

export function Landmark({ id }: { id: string }) {
  const row = useRow(id);
  const [Icon, label] = KINDS[row?.origin?.kind ?? "fork"];
  return (
    <article className="item is-notice">
      <p className="remark landmark">
        <Icon />
        <span>{label}</span>
        <Link href={conversationPath(id)} className="truncate">
          {row ? titleOf(row) : id}
        </Link>
        {row && !row.local && <MachineChip machine={row.machine} />}
      </p>
    </article>
  );
}
