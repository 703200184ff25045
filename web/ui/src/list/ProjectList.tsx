import "./list.css";

import { ChevronRight } from "lucide-react";
import { memo, useMemo, useRef, useState } from "react";
import { VList, type VListHandle } from "virtua";
import { Link, useLocation, useRoute } from "wouter";
import { known, useNewest, useProjects } from "../api/queries";
import type { Conversation } from "../api/types";
import { useShortcut } from "../lib/keys";
import { useStore } from "../lib/store";
import { whereabouts } from "../lib/text.logic";
import { conversationPath } from "../routes";
import { Age } from "../ui/Age";
import { AgentIcon, KeptHere, Marks, titleOf } from "../ui/Marks";
import { Loading, Problem } from "../ui/Notices";
import { FIRST_SHOWN, listLines, neighbour, type Line } from "./list.logic";

const MORE = 50;

/** Every project with its newest conversations; only the projects in view are fetched. */
export function ProjectList() {
  const projects = useProjects();
  const rows = useStore(known);
  const [shown, setShown] = useState<ReadonlyMap<string, number>>(new Map());
  const lines = useMemo(
    () => listLines(projects.data ?? [], rows, shown),
    [projects.data, rows, shown],
  );

  const list = useRef<VListHandle>(null);
  const [, navigate] = useLocation();
  const open = useRoute("/conversations/:id")[1]?.id;
  const step = (by: 1 | -1) => {
    const index = neighbour(lines, open, by);
    const line = lines[index];
    if (line?.kind !== "conversation") return;
    navigate(conversationPath(line.row.id));
    list.current?.scrollToIndex(index, { align: "nearest" });
  };
  useShortcut("j", () => step(1));
  useShortcut("k", () => step(-1));

  if (lines.length === 0) {
    if (projects.error) return <Problem error={projects.error} retry={projects.refetch} />;
    return projects.data ? <p className="hint">No conversations yet</p> : <Loading />;
  }
  return (
    <VList ref={list} className="side-list" data={lines} itemSize={30}>
      {(line) => (
        <ListLine
          key={line.key}
          line={line}
          open={open}
          show={(count) => setShown(new Map(shown).set(line.group.key, count))}
        />
      )}
    </VList>
  );
}

function ListLine({
  line,
  open,
  show,
}: {
  line: Line;
  open?: string;
  show: (count: number) => void;
}) {
  const { group } = line;
  const { error, refetch } = useNewest(group.key, group.shown);
  switch (line.kind) {
    case "project":
      return (
        <button
          type="button"
          className="row project"
          title={group.key}
          aria-expanded={group.shown > 0}
          onClick={() => show(group.shown > 0 ? 0 : FIRST_SHOWN)}
        >
          <ChevronRight className="chevron" />
          <span className="grow truncate">
            {group.name}
            {group.ambiguous && <span className="aside whereabouts">{whereabouts(group.key)}</span>}
          </span>
          {group.excluded && <KeptHere />}
          <span className="aside">{group.total.toLocaleString("en")}</span>
        </button>
      );
    case "conversation":
      return <Row row={line.row} nested={line.nested} current={line.row.id === open} />;
    case "pending":
      return error ? (
        <button type="button" className="row more" title={error.message} onClick={() => refetch()}>
          Not loaded. Try again
        </button>
      ) : (
        <div className="row skeleton" />
      );
    case "more":
      return (
        <button type="button" className="row more" onClick={() => show(group.shown + MORE)}>
          Show {Math.min(MORE, group.total - group.shown)} more
        </button>
      );
  }
}

const Row = memo(function Row({
  row,
  nested,
  current,
}: {
  row: Conversation;
  nested: boolean;
  current: boolean;
}) {
  return (
    <Link
      href={conversationPath(row.id)}
      className={nested ? "row nested" : "row"}
      aria-current={current && "page"}
    >
      <AgentIcon harness={row.harness} />
      <span className="grow truncate" title={titleOf(row)}>
        {titleOf(row)}
      </span>
      <Marks conversation={row} />
      <span className="aside age">
        <Age at={row.updated_at} />
      </span>
    </Link>
  );
});
