import { ChevronRight } from "lucide-react";
import { clean, count } from "../lib/text.logic";
import { Spinner } from "../ui/Notices";
import { useOpened, useSurroundings } from "./context";
import { toolsOf, type Shelf } from "./rows.logic";
import { captionOf } from "./timeline.logic";

/** The line that stands for a run of work; while the work goes on, it names the current step. */
export function ShelfRow({ shelf, running }: { shelf: Shelf; running: boolean }) {
  const { cwd } = useSurroundings();
  const [, flip] = useOpened(shelf.key);
  const { steps, open } = shelf;
  const unanswered = steps.findLast(({ item, result }) => item.call && (!result || result.draft));
  const current = running ? (unanswered ?? steps.at(-1)) : undefined;
  const caption = current && captionOf(current.item, cwd);
  const failed = steps.filter(({ item, result }) => (result ?? item).failed).length;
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
            <span className="aside truncate tools">{clean(toolsOf(steps))}</span>
          )}
          {failed > 0 && <span className="chip danger">{failed} failed</span>}
        </button>
      </div>
    </article>
  );
}
