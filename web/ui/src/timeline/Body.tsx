// An item's content, with the parts that are fetched only when asked for.

import { useQuery } from "@tanstack/react-query";
import { ImageIcon, UnfoldVertical } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "../api/client";
import type { Format, Item } from "../api/types";
import { clean, count } from "../lib/text.logic";
import { Problem, Spinner } from "../ui/Notices";
import { useOpened, useSurroundings } from "./context";
import { Markdown } from "./Markdown";
import { diffRuns } from "./timeline.logic";

/** Draws an item through `children`, whole once the reader asks, and offers its images. */
export function Body({ item, children }: { item: Item; children: (item: Item) => ReactNode }) {
  return (
    <>
      {item.cut ? <Cut item={item}>{children}</Cut> : children(item)}
      {item.images ? <Images item={item.id} total={item.images} /> : null}
    </>
  );
}

/** A tool's input or output. */
export function Block({ text, format = "text" }: { text: string; format?: Format }) {
  if (format === "markdown") {
    return (
      <div className="block prose">
        <Markdown text={text} />
      </div>
    );
  }
  if (format === "text") return <pre className="block">{clean(text).trimEnd()}</pre>;
  return (
    <pre className="block diff">
      {diffRuns(clean(text)).map((run) => (
        <span key={run.start} className={run.kind}>
          {run.text}
        </span>
      ))}
    </pre>
  );
}

function Cut({ item, children }: { item: Item; children: (item: Item) => ReactNode }) {
  const id = useSurroundings().conversation;
  const [wanted, want] = useOpened(`whole ${item.id}`);
  const { data, error, refetch } = useQuery({
    queryKey: ["item", id, item.id],
    queryFn: () => call({ type: "item", id, item: item.id }),
    enabled: wanted,
  });
  const whole = wanted ? data : undefined;
  return (
    <>
      {children(whole ?? item)}
      {error && <Problem error={error} retry={refetch} />}
      {!whole && !error && (
        <button type="button" className="button quiet" disabled={wanted} onClick={want}>
          {wanted ? <Spinner /> : <UnfoldVertical />}
          Show all
        </button>
      )}
    </>
  );
}

function Images({ item, total }: { item: string; total: number }) {
  const [shown, flip] = useOpened(`images ${item}`);
  const indexes = shown ? Array.from({ length: total }, (_, index) => index) : [];
  return (
    <>
      <button type="button" className="button quiet" aria-expanded={shown} onClick={flip}>
        <ImageIcon />
        {shown ? "Hide" : "Show"} {total === 1 ? "image" : count(total, "image")}
      </button>
      {indexes.map((index) => (
        <Picture key={index} item={item} index={index} />
      ))}
    </>
  );
}

function Picture({ item, index }: { item: string; index: number }) {
  const id = useSurroundings().conversation;
  const { data, error, refetch } = useQuery({
    queryKey: ["image", id, item, index],
    queryFn: () => call({ type: "image", id, item, index }),
    gcTime: 30_000,
  });
  if (error) return <Problem error={error} retry={refetch} />;
  return data ? (
    <img className="picture" src={data} alt={`Attachment ${index + 1}`} />
  ) : (
    <Spinner />
  );
}
