// Draws the rows in view, asks for more near either end, and follows the end while the reader is there.

import "./timeline.css";

import { ArrowDown } from "lucide-react";
import {
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { useBookmarks } from "../api/queries";
import { useShortcut } from "../lib/keys";
import { Store } from "../lib/store";
import { Spinner } from "../ui/Notices";
import { TimelineContext, type Surroundings } from "./context";
import { ItemRow } from "./ItemRow";
import type { Reader, Stretch } from "./reader";
import { holds, timelineRows } from "./timeline.logic";

// In pixels.
const EDGE_HEIGHT = 40;
const AT_END = 24;
const FETCH_AHEAD = 1200;

interface Props {
  reader: Reader;
  stretch: Stretch;
  subagent: string | null;
  cwd: string | null;
  /** The item that the address names. */
  target?: string;
}

export function Timeline({ reader, stretch, subagent, cwd, target }: Props) {
  const { conversation, subagents, items, earlier, later } = stretch;
  const rows = useMemo(() => timelineRows(items), [items]);
  const bookmarks = useBookmarks(conversation).data;
  const marked = useMemo(() => new Set(bookmarks?.map(({ item }) => item)), [bookmarks]);
  const [opened] = useState(() => new Store<ReadonlySet<string>>(new Set()));
  const surroundings = useMemo<Surroundings>(
    () => ({ conversation, subagent, subagents, cwd, opened, hold: () => reader.follow(false) }),
    [conversation, subagent, subagents, cwd, opened, reader],
  );

  const list = useRef<VirtualizerHandle>(null);
  const scroller = useRef<HTMLElement>(null);
  const lastOffset = useRef(0);
  // Until its rows are measured, a timeline opened at an item can seem to be at its end.
  const roaming = useRef(!stretch.anchor);
  const [away, setAway] = useState(false);

  const pin = useCallback(
    () => list.current?.scrollToIndex(rows.length - 1, { align: "end", offset: EDGE_HEIGHT }),
    [rows],
  );
  const survey = () => {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const below = scrollHeight - scrollTop - clientHeight;
    // Growth leaves a gap below for a frame too, so only moving up counts as leaving the end.
    if (below <= AT_END) reader.follow(!later && roaming.current);
    else if (scrollTop < lastOffset.current) reader.follow(false);
    lastOffset.current = scrollTop;
    setAway(!reader.following && (later || below > AT_END));
    if (earlier && scrollTop < FETCH_AHEAD && (!reader.following || below <= AT_END))
      void reader.earlier();
    if (later && below < FETCH_AHEAD) void reader.later();
  };
  const toEnd = () => {
    if (later) return void reader.jump("last");
    roaming.current = true;
    reader.follow(true);
    pin();
  };
  useShortcut("End", toEnd);
  useShortcut("Home", () => void reader.jump("first"));

  const onOpen = useEffectEvent(() => {
    for (const input of ["wheel", "pointerdown", "keydown"]) {
      scroller.current?.addEventListener(input, () => (roaming.current = true), {
        once: true,
        passive: true,
      });
    }
    const index = rows.findIndex((row) => holds(row, stretch.anchor));
    if (index >= 0) list.current?.scrollToIndex(index, { offset: -2 * EDGE_HEIGHT });
    if (!document.activeElement?.closest("input, textarea, .ask, [role=dialog]"))
      scroller.current?.focus({ preventScroll: true });
  });
  useEffect(() => onOpen(), []);
  useLayoutEffect(() => {
    if (reader.following) pin();
  }, [reader, pin]);

  return (
    <TimelineContext value={surroundings}>
      <div className="timeline">
        <section ref={scroller} className="scroller" aria-label="Timeline" tabIndex={-1}>
          <div className="edge">{earlier && <Spinner />}</div>
          <Virtualizer
            ref={list}
            data={rows}
            shift={stretch.prepended}
            startMargin={EDGE_HEIGHT}
            bufferSize={400}
            onScroll={survey}
            onResize={() => {
              if (reader.following) pin();
              survey();
            }}
          >
            {(row) => (
              <ItemRow
                key={row.item.id}
                item={row.item}
                result={row.result}
                target={holds(row, target)}
                bookmark={[row.item.id, row.result?.id].find((id) => id && marked.has(id))}
              />
            )}
          </Virtualizer>
          <div className="edge">{later && <Spinner />}</div>
        </section>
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
