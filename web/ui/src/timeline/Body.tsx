// An item's content, with the parts that are fetched only when asked for.

import { useQuery } from "@tanstack/react-query";
import { UnfoldVertical } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "../api/client";
import type { Format, Item } from "../api/types";
import { clean } from "../lib/text.logic";
import { Problem, Spinner } from "../ui/Notices";
import { useOpened, useSurroundings } from "./context";
import { Markdown } from "./Markdown";
import { diffRuns } from "./timeline.logic";

interface Props {
  item: Item;
  children: (item: Item) => ReactNode;
}

/** Draws an item through `children`, whole once the reader asks. A cut reply is fetched unasked. */
export function Body({ item, children }: Props) {
  const id = useSurroundings().conversation;
  const [asked, ask] = useOpened(`whole ${item.id}`, item.kind === "assistant");
  const {
    data: whole,
    error,
    refetch,
  } = useQuery({
    queryKey: ["item", id, item.id],
    queryFn: () => call({ type: "item", id, item: item.id }),
    enabled: asked && item.cut === true,
    subscribed: item.cut === true,
  });
  return (
    <>
      {children((asked && whole) || item)}
      {error && <Problem error={error} retry={refetch} />}
      {item.cut && !(asked && whole) && !error && (
        <button type="button" className="button quiet" disabled={asked} onClick={ask}>
          {asked ? <Spinner /> : <UnfoldVertical />}
          Show all
        </button>
      )}
    </>
  );
}

/** A tool's input or output. */
export function Block({ text, format = "text" }: { text: string; format?: Format }) {
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- It scrolls by keys.
    <div className={`block is-${format}`} tabIndex={0}>
      {format === "markdown" && <Markdown text={text} />}
      {format === "text" && <pre>{clean(text).trimEnd()}</pre>}
      {format === "diff" && (
        <pre className="diff">
          {diffRuns(clean(text)).map((run) => (
            <span key={run.start} className={run.kind}>
              {run.text}
            </span>
          ))}
        </pre>
      )}
    </div>
  );
}
