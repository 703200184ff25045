import { ChevronRight } from "lucide-react";
import { memo } from "react";
import { clean, count } from "../lib/text.logic";
import { Spinner } from "../ui/Notices";
import { useOpened, useSurroundings } from "./context";
import type { Entry } from "./handover";
import { pinOf, toolsOf, type Shelf } from "./rows.logic";
import { captionOf } from "./timeline.logic";

/** The line that stands for a run of work; while the work goes on, it names the current step. */
export const ShelfRow = memo(function ShelfRow({
  shelf,
  current,
}: {
  shelf: Shelf;
  current?: Entry;
}) {
  const { cwd } = useSurroundings();
  const [, flip] = useOpened(shelf.key);
  const { steps, open } = shelf;
  const caption = current && captionOf(current, cwd);
  const calls = steps.filter(({ item }) => item.kind === "tool");
  const lone = !open && calls.length === 1 && calls.find((step) => !pinOf(step));
  const gist = `${clean(toolsOf(calls))} ${lone ? captionOf(lone.item, cwd).summary : ""}`.trim();
  const denied = steps.filter(({ item, result }) => (result ?? item).denied).length;
  const failed = steps.filter(({ item, result }) => (result ?? item).failed).length - denied;
  return (
    <article className="item is-shelf">
      <div className="fold">
        <button type="button" aria-expanded={open} onClick={flip}>
          <ChevronRight className="chevron" />
          <span className="name">Internal work</span>
          <span className="aside">{count(steps.length, "step")}</span>
          {caption ? (
            <>
              <Spinner />
              <span className="current truncate">
                {caption.name} {caption.summary}
              </span>
            </>
          ) : (
            gist && <span className="aside truncate">· {gist}</span>
          )}
          {denied > 0 && <span className="chip">{denied} denied</span>}
          {failed > 0 && <span className="chip danger">{failed} failed</span>}
        </button>
      </div>
    </article>
  );
});
