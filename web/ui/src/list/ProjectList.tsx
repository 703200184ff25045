import "./list.css";

import { ChevronRight } from "lucide-react";
import { memo, useMemo, useRef, useState } from "react";
import { VList, type VListHandle } from "virtua";
import { Link, useRoute } from "wouter";
import { known, useConversation, useNewest, useProjects } from "../api/queries";
import type { Conversation } from "../api/types";
import { useCommand } from "../commands/commands";
import { ConversationArea } from "../conversation/ConversationMenu";
import { toggled } from "../lib/group.logic";
import { stored, useStore } from "../lib/store";
import { clean, grouped, whereabouts } from "../lib/text.logic";
import { PullBadge } from "../pulls/Badge";
import { conversationPath, useOpenId } from "../routes";
import { passThrough } from "../shell/tabs";
import { Age } from "../ui/Age";
import { KeptHere, LeadMark, Marks, titleOf } from "../ui/Marks";
import { Loading, Problem } from "../ui/Notices";
import { listLines, neighbour, type Line } from "./list.logic";
import { RowBranch } from "./RowBranch";

const MORE = 50;
/** The branches that the sidebar, which is narrow, does not mention. */
const TRUNKS = new Set<string | undefined>(["main", "master"]);

const folds = stored<readonly string[]>("pan.folded", []);

/** Every project with its newest conversations; only the projects in view are fetched. */
export function ProjectList() {
  const projects = useProjects();
  const [rows, folded] = [useStore(known), useStore(folds)];
  const [shown, setShown] = useState<ReadonlyMap<string, number>>(new Map());
  const lines = useMemo(
    () => listLines(projects.data ?? [], rows, shown, folded),
    [projects.data, rows, shown, folded],
  );

  const list = useRef<VListHandle>(null);
  const open = useOpenId();
  const step = (by: 1 | -1) => {
    const index = neighbour(lines, open, by);
    const line = lines[index];
    if (line?.kind !== "conversation") return;
    passThrough(line.row.id);
    list.current?.scrollToIndex(index, { align: "nearest" });
  };
  const [inInbox] = useRoute("/inbox");
  useCommand({ id: "go.next", run: () => step(1), when: !inInbox });
  useCommand({ id: "go.previous", run: () => step(-1), when: !inInbox });

  if (!projects.data)
    return projects.error ? (
      <Problem error={projects.error} retry={projects.refetch} />
    ) : (
      <Loading />
    );
  if (lines.length === 0) return <p className="hint">No conversations yet</p>;
  return (
    <ConversationArea>
      <div className="side-list">
        <VList ref={list} data={lines} itemSize={30}>
          {(line) => (
            <ListLine
              key={line.key}
              line={line}
              open={open}
              showMore={() => setShown(new Map(shown).set(line.group.key, line.group.shown + MORE))}
            />
          )}
        </VList>
      </div>
    </ConversationArea>
  );
}

function ListLine({ line, open, showMore }: { line: Line; open?: string; showMore: () => void }) {
  const { group } = line;
  const { error, refetch } = useNewest(group.key, group.wanted);
  switch (line.kind) {
    case "project":
      return (
        <button
          type="button"
          className="row project"
          title={clean(whereabouts(group.key))}
          aria-expanded={group.shown > 0}
          onClick={() => fold(group.key)}
        >
          <ChevronRight className="chevron" />
          <span className="grow truncate">
            {clean(group.name)}
            {group.ambiguous && (
              <span className="aside whereabouts">{clean(whereabouts(group.key))}</span>
            )}
          </span>
          {group.excluded && <KeptHere />}
          <span className="aside">{grouped(group.total)}</span>
        </button>
      );
    case "conversation":
      return (
        <div className="family" data-conversation={line.row.id}>
          <Row row={line.row} nested={line.nested} current={line.row.id === open} />
          {line.children > 0 && (
            <button
              type="button"
              className="icon-button"
              aria-label={`${line.children} under ${titleOf(line.row)}`}
              aria-expanded={line.open}
              onClick={() => fold(line.row.id)}
            >
              {line.children}
              <ChevronRight className="chevron" />
            </button>
          )}
          {line.row.parent && !line.nested && <Fetch id={line.row.parent} />}
        </div>
      );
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
        <button type="button" className="row more" onClick={showMore}>
          Show {Math.min(MORE, line.left)} more
        </button>
      );
  }
}

const Row = memo(function Row(props: { row: Conversation; nested: boolean; current: boolean }) {
  const { row, nested, current } = props;
  return (
    <Link
      href={conversationPath(row.id)}
      className={nested ? "row nested" : "row"}
      aria-current={current && "page"}
    >
      <LeadMark row={row} />
      <span
        className="grow truncate"
        title={[titleOf(row), clean(row.preview ?? "")].join("\n").trim()}
      >
        {titleOf(row)}
      </span>
      <Marks row={row} nested={nested} />
      {!TRUNKS.has(row.branch) && <RowBranch row={row} brief />}
      <PullBadge pulls={row.pulls} inLink />
      <span className="aside age">
        <Age at={row.updated_at} />
      </span>
    </Link>
  );
});

/** Loads a parent that is older than the rows shown, so that its child can sit under it. */
function Fetch({ id }: { id: string }) {
  useConversation(id);
  return null;
}

function fold(key: string): void {
  folds.set(toggled(folds.get(), key));
}
