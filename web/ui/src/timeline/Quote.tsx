import { TextQuote } from "lucide-react";
import { useEffect, useState, type RefObject } from "react";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { quote } from "../composer/drafts";

// In pixels: the room that the button needs.
const WIDTH = 170;
const HEIGHT = 40;

/** A button under the text that is selected in `within`, which quotes it in the composer. */
export function Quote({ id, within }: { id: string; within: RefObject<HTMLElement | null> }) {
  const [place, setPlace] = useState<{ left: number; top: number }>();
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    // While the selection is being dragged, the button would get under the pointer.
    let dragging = false;
    const look = () => setPlace(dragging ? undefined : placeIn(within.current));
    const drag = (event: PointerEvent) => {
      dragging = event.type === "pointerdown";
      look();
    };
    within.current?.addEventListener("pointerdown", drag, { signal });
    within.current?.addEventListener("scroll", look, { signal, passive: true });
    document.addEventListener("pointerup", drag, { signal });
    document.addEventListener("pointercancel", drag, { signal });
    document.addEventListener("selectionchange", look, { signal });
    return () => listening.abort();
  }, [within]);

  const run = () => {
    const text = String(getSelection());
    getSelection()?.removeAllRanges();
    quote(id, text);
  };
  useCommand({ id: "timeline.quote", run, when: place !== undefined });
  if (!place) return null;
  return (
    <button
      type="button"
      className="button quote"
      style={place}
      onMouseDown={(event) => event.preventDefault()}
      onClick={run}
    >
      <TextQuote />
      Quote in reply
      <Keys command="timeline.quote" />
    </button>
  );
}

function placeIn(area: HTMLElement | null): { left: number; top: number } | undefined {
  const selection = getSelection();
  if (!selection || !area?.contains(selection.anchorNode) || !String(selection).trim())
    return undefined;
  const [text, frame] = [selection.getRangeAt(0), area].map((it) => it.getBoundingClientRect());
  if (!text || !frame || text.bottom < frame.top || text.top > frame.bottom) return undefined;
  return {
    left: Math.max(8, Math.min(text.left - frame.left, frame.width - WIDTH)),
    top: Math.min(text.bottom - frame.top + 6, frame.height - HEIGHT),
  };
}
