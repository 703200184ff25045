// The Inbox's list, as its page and its panel both show it.

import "./inbox.css";

import { CheckCheck, ChevronRight, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { VList } from "virtua";
import { useInboxLoaded } from "../api/queries";
import { ConversationArea } from "../conversation/ConversationMenu";
import { toggled } from "../lib/group.logic";
import { clean } from "../lib/text.logic";
import { Empty, Loading, Problem } from "../ui/Notices";
import type { Line } from "./inbox.logic";
import { InboxRow } from "./InboxRow";
import { openFolds, type Walk } from "./useBoard";
import { useInbox, useWaiting } from "./useInbox";

/** Shows its children once the Inbox has rows, and until then why it has none. */
export function WithRows({ children }: { children: ReactNode }) {
  const { isPending, error, refetch } = useInboxLoaded();
  const rows = useInbox();
  return (
    <>
      {error && <Problem error={error} retry={refetch} />}
      {isPending ? (
        <Loading />
      ) : rows.length > 0 ? (
        children
      ) : (
        !error && (
          <Empty icon={Inbox} title="Nothing is under way">
            <p>
              Conversations appear here once they start or stir, on any of your machines. Older ones
              are in the sidebar.
            </p>
          </Empty>
        )
      )}
    </>
  );
}

/** How many rows need the user, for a header. */
export function Needs() {
  const waiting = useWaiting().length;
  return (
    <span className="aside grow">
      {waiting > 0 && `${waiting} ${waiting === 1 ? "needs" : "need"} you`}
    </span>
  );
}

/** `compact` gives each row two short lines in place of a long one. */
export function Board({ walk, compact }: { walk: Walk; compact: boolean }) {
  const { lines, chosen, board, list } = walk;
  return (
    <ConversationArea>
      <div ref={board} className="board" data-compact={compact}>
        <VList
          ref={list}
          data={lines}
          itemSize={40}
          keepMounted={chosen ? [lines.indexOf(chosen)] : []}
        >
          {(line) => <BoardLine key={line.key} line={line} chosen={line === chosen} />}
        </VList>
      </div>
    </ConversationArea>
  );
}

function BoardLine({ line, chosen }: { line: Line; chosen: boolean }) {
  switch (line.kind) {
    case "conversation":
      return <InboxRow row={line.row} fold={line.fold} chosen={chosen} />;
    case "project":
      return (
        <h2 className="board-heading">
          <span className="truncate">{clean(line.project.name)}</span>
          <span className="aside">{line.size}</span>
        </h2>
      );
    case "fold":
      return (
        <button
          type="button"
          className="board-heading fold"
          aria-expanded={line.open}
          onClick={() => openFolds.set(toggled(openFolds.get(), line.fold))}
        >
          <ChevronRight className="chevron" />
          {line.fold} <span className="aside">{line.size}</span>
        </button>
      );
    case "clear":
      return (
        <Empty icon={CheckCheck} title="All clear">
          <p>Everything is snoozed, settled or archived.</p>
        </Empty>
      );
  }
}
