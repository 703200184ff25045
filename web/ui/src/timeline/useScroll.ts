// Where a timeline is scrolled to: it asks for more near either end, and follows the end while the
// reader is there.

import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { VirtualizerHandle } from "virtua";
import { lastWritten } from "../composer/sending";
import { useShortcut } from "../lib/keys";
import type { Reader, Stretch } from "./reader";
import { holds, type Row } from "./rows.logic";

// In pixels.
export const EDGE_HEIGHT = 40;
const AT_END = 24;
const FETCH_AHEAD = 1200;

export function useScroll(reader: Reader, stretch: Stretch, rows: readonly Row[]) {
  const { items, earlier, later, anchor } = stretch;
  const list = useRef<VirtualizerHandle>(null);
  const scroller = useRef<HTMLElement>(null);
  const last = useRef({ top: 0, height: 0 });
  // Until its rows are measured, a timeline opened at an item can seem to be at its end.
  const roaming = useRef(!anchor);
  const [away, setAway] = useState(false);

  const pin = () => {
    if (reader.following && scroller.current)
      scroller.current.scrollTop = scroller.current.scrollHeight;
  };
  const survey = () => {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const below = scrollHeight - scrollTop - clientHeight;
    // Growth leaves a gap below too, and shrinking moves the view up: neither is the reader leaving.
    const rose = last.current.top - scrollTop > Math.max(last.current.height - scrollHeight, 0);
    if (rose && below > 1) reader.follow(false);
    else if (below <= (scrollTop > last.current.top ? AT_END : 1))
      reader.follow(!later && roaming.current);
    last.current = { top: scrollTop, height: scrollHeight };
    setAway(!reader.following && (later || below > AT_END));
    if (earlier && scrollTop < FETCH_AHEAD && (!reader.following || below <= AT_END))
      void reader.earlier();
    if (later && below < FETCH_AHEAD) void reader.later();
  };
  const settle = () => {
    pin();
    survey();
  };
  const toEnd = () => {
    if (later) return void reader.jump("last");
    roaming.current = true;
    reader.follow(true);
    pin();
    survey();
  };
  useShortcut("End", toEnd);
  useShortcut("Home", () => void reader.jump("first"));
  const onWritten = useEffectEvent(() => lastWritten.get() === stretch.conversation && toEnd());
  useEffect(() => lastWritten.subscribe(() => onWritten()), []);

  const onResize = useEffectEvent(settle);
  const onOpen = useEffectEvent((element: HTMLElement) => {
    for (const input of ["wheel", "pointerdown", "keydown"])
      element.addEventListener(input, () => (roaming.current = true), {
        once: true,
        passive: true,
      });
    const index = rows.findIndex((row) => holds(row, anchor));
    if (index >= 0) list.current?.scrollToIndex(index, { offset: -2 * EDGE_HEIGHT });
    reader.follow(!anchor);
    pin();
    if (!document.activeElement?.closest("input, textarea, .ask, [role=dialog], [role=radio]"))
      element.focus({ preventScroll: true });
  });
  useEffect(() => {
    const element = scroller.current!;
    onOpen(element);
    const observer = new ResizeObserver(() => onResize());
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  // A page that folds into a shelf changes no size, and leaves the view as short as it was.
  // oxlint-disable-next-line react/exhaustive-effect-dependencies -- The items are the occasion.
  useEffect(() => onResize(), [items]);

  const first = useRef(items[0]);
  useLayoutEffect(() => void (first.current = items[0]));
  // oxlint-disable-next-line react/refs -- The virtualiser must know in the render that adds the rows.
  const prepended = ![undefined, items[0]].includes(first.current);
  // The virtualiser moves the view past the new rows, and must hear of that before it measures them.
  useLayoutEffect(() => {
    if (prepended) queueMicrotask(() => scroller.current?.dispatchEvent(new Event("scroll")));
  });

  return { list, scroller, away, prepended, survey, settle, toEnd };
}
