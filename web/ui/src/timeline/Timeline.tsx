// Draws those of a timeline's rows that are in view.

import "./timeline.css";

import { ArrowDown } from "lucide-react";
import { useMemo, useState } from "react";
import { Virtualizer } from "virtua";
import { useBookmarks } from "../api/queries";
import type { Conversation } from "../api/types";
import { Landmark, useChildren } from "../branching/Landmark";
import { isBusy } from "../composer/sending";
import { Store, useStore } from "../lib/store";
import { drivable } from "../remote/machine";
import { useTurns } from "../review/state";
import { TurnRow } from "../review/TurnRow";
import { AsideRow } from "./AsideRow";
import { useAsides } from "./asides";
import { Blank } from "./Blank";
import { TimelineContext, type Surroundings } from "./context";
import { ItemRow } from "./ItemRow";
import { Quote } from "./Quote";
import type { Reader, Stretch } from "./reader";
import { currentOf, holds, timelineRows, type Row } from "./rows.logic";
import { ShelfRow } from "./ShelfRow";
import { shareShown } from "./timeline.logic";
import { useEntries } from "./useEntries";
import { EDGE_HEIGHT, useScroll } from "./useScroll";

interface Props {
  reader: Reader;
  stretch: Stretch;
  conversation: Conversation;
  subagent: string | null;
  /** It is of a branch that was left. */
  left: boolean;
  /** The item that the address names. */
  target?: string;
}

export function Timeline({ reader, stretch, conversation: row, subagent, left, target }: Props) {
  const { conversation, subagents, items, earlier, later } = stretch;
  const { cwd } = row;
  const [opened] = useState(() => new Store<ReadonlySet<string>>(new Set()));
  const surroundings = useMemo<Surroundings>(
    () => ({ conversation, subagent, subagents, cwd, opened, hold: () => reader.follow(false) }),
    [conversation, subagent, subagents, cwd, opened, reader],
  );

  const atEnd = !later && !subagent && !left;
  const { entries, latest, keyOf } = useEntries(conversation, items, atEnd);
  const [asides, flipped] = [useAsides(conversation, subagent), useStore(opened)];
  const [turns, children] = [useTurns(row), useChildren(conversation)];
  const rows = useMemo(
    () =>
      timelineRows(entries, {
        keyOf,
        asides,
        turns,
        children: subagent ? [] : children,
        earlier,
        flipped,
        target,
      }),
    [entries, keyOf, asides, turns, children, subagent, earlier, flipped, target],
  );
  const bookmarks = useBookmarks(conversation).data;
  const marked = useMemo(() => new Set(bookmarks?.map(({ item }) => item)), [bookmarks]);
  const { list, scroller, away, prepended, survey, settle, toEnd } = useScroll(
    reader,
    stretch,
    rows,
  );

  const draw = (one: Row) => {
    if (one.is === "aside") return <AsideRow key={one.key} aside={one.aside} />;
    if (one.is === "child") return <Landmark key={one.key} id={one.id} />;
    if (one.is === "turn")
      return <TurnRow key={one.key} id={conversation} turn={one.turn} local={drivable(row)} />;
    if (one.is === "shelf") {
      const current = one.last && atEnd && isBusy(row) ? currentOf(one.steps) : undefined;
      return <ShelfRow key={one.key} shelf={one} current={current && latest(current.item)} />;
    }
    return (
      <ItemRow
        key={one.key}
        name={one.key}
        item={latest(one.item)}
        result={one.result && latest(one.result)}
        progress={one.progress && latest(one.progress)}
        shelved={one.shelved}
        target={holds(one, target)}
        bookmark={[one.item.id, one.result?.id].find((id) => id && marked.has(id))}
      />
    );
  };
  return (
    <TimelineContext value={surroundings}>
      <div className="timeline">
        <section ref={scroller} className="scroller" aria-label="Timeline" tabIndex={-1}>
          <div className="edge start" data-earlier={earlier} data-away={away}>
            {(earlier || later) && (
              <p className="share">
                {shareShown(stretch)}
                {earlier && (
                  <button type="button" onClick={() => reader.jump("first")}>
                    Go to the start
                  </button>
                )}
              </p>
            )}
          </div>
          <Virtualizer
            ref={list}
            data={rows}
            shift={prepended}
            startMargin={EDGE_HEIGHT}
            bufferSize={400}
            onScroll={survey}
            onResize={settle}
          >
            {draw}
          </Virtualizer>
          <div className="edge end" />
        </section>
        {rows.length === 0 && <Blank conversation={row} />}
        {drivable(row) && !left && <Quote id={conversation} within={scroller} />}
        {away && (
          <button type="button" className="button to-end" onClick={toEnd}>
            <ArrowDown />
            Latest
          </button>
        )}
      </div>
    </TimelineContext>
  );
}
