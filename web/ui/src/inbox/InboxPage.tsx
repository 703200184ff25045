import "./inbox.css";

import { CheckCheck, ChevronRight, Inbox } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef } from "react";
import { flushSync } from "react-dom";
import { VList, type VListHandle } from "virtua";
import { Link } from "wouter";
import { useInboxLoaded } from "../api/queries";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { ConversationArea, ConversationCommands } from "../conversation/ConversationMenu";
import { toggled } from "../lib/group.logic";
import { inLayer, useShortcut } from "../lib/keys";
import { now } from "../lib/now";
import { stored, useStore } from "../lib/store";
import { clean } from "../lib/text.logic";
import { Empty, Loading, Problem } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { inboxLines, type Fold, type Line } from "./inbox.logic";
import { InboxRow } from "./InboxRow";
import { selection, useInbox, useWaiting } from "./useInbox";

const openFolds = stored<readonly Fold[]>("pan.folds", []);

/** One row for each conversation under way, on any machine, the most urgent first. */
export function InboxPage() {
  const { isPending, error, refetch } = useInboxLoaded();
  const [rows, opened, time] = [useInbox(), useStore(openFolds), useStore(now)];
  const lines = useMemo(() => inboxLines(rows, opened, time), [rows, opened, time]);
  const waiting = useWaiting().length;
  return (
    <>
      <PageHeader title="Inbox">
        <h1>Inbox</h1>
        <span className="aside grow">
          {waiting > 0 && `${waiting} ${waiting === 1 ? "needs" : "need"} you`}
        </span>
        <Link href="/conversations/new" className="button">
          New conversation
        </Link>
      </PageHeader>
      {error && <Problem error={error} retry={refetch} />}
      {isPending ? (
        <Loading />
      ) : rows.length > 0 ? (
        <Board lines={lines} />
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

function Board({ lines }: { lines: Line[] }) {
  const choices = useMemo(() => lines.filter((line) => line.kind === "conversation"), [lines]);
  const wanted = useStore(selection);
  const chosen =
    choices.find(({ key }) => key === wanted.id) ?? choices[wanted.index] ?? choices.at(-1);
  const index = chosen ? choices.indexOf(chosen) : -1;
  // Following the row, and not its place, keeps a key from acting on one that has just moved there.
  useEffect(() => {
    if (chosen) selection.set({ id: chosen.key, index });
  }, [chosen, index]);

  const [board, list] = [useRef<HTMLDivElement>(null), useRef<VListHandle>(null)];
  const chosenLink = () => board.current?.querySelector<HTMLElement>("[aria-current=true]");
  const focusChosen = () => chosenLink()?.focus({ preventScroll: true });
  const reveal = (line: Line) =>
    list.current?.scrollToIndex(line === choices[0] ? 0 : lines.indexOf(line), {
      align: "nearest",
    });
  const step = (by: 1 | -1) => {
    const line = choices[index + by];
    if (!line) return;
    flushSync(() => selection.set({ id: line.key, index: index + by }));
    reveal(line);
    focusChosen();
  };
  useCommand({ id: "go.next", run: () => step(1) });
  useCommand({ id: "go.previous", run: () => step(-1) });
  useShortcut("ArrowDown", () => step(1));
  useShortcut("ArrowUp", () => step(-1));

  // The selected row has the focus, so Enter opens it as it would any link.
  const onArrival = useEffectEvent(() => {
    if (chosen) reveal(chosen);
    if (!inLayer()) focusChosen();
  });
  useEffect(() => onArrival(), []);
  useEffect(() => {
    if (document.activeElement === document.body) focusChosen();
  });
  const onKey = useEffectEvent(({ key, target }: KeyboardEvent) => {
    if (key === "Enter" && target === document.body) chosenLink()?.click();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <>
      <ConversationArea>
        <div ref={board} className="board">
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
      {chosen && <ConversationCommands row={chosen.row} />}
      <footer className="legend" aria-hidden>
        <span>
          <Keys command="go.next" />
          <Keys command="go.previous" /> Move
        </span>
        <span>
          <Keys keys="Enter" /> Open
        </span>
        <span>
          <Keys command="conversation.settle" /> Settle
        </span>
        <span>
          <Keys command="conversation.snooze" /> Snooze
        </span>
        <span>
          <Keys command="go.waiting" /> Next that needs you
        </span>
      </footer>
    </>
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
