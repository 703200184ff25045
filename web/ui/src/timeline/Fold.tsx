// An entry that is folded to one line.

import {
  Bot,
  ChevronRight,
  FilePen,
  ImageIcon,
  ListChecks,
  MessageCircleQuestion,
} from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { Link } from "wouter";
import { firstLine } from "../lib/text.logic";
import { conversationPath } from "../routes";
import { useOpened, useSurroundings } from "./context";
import { Pictures } from "./Media";
import { pinOf, type Step } from "./rows.logic";
import { captionOf, diffSize } from "./timeline.logic";

export interface FoldProps extends Pick<Step, "item" | "result" | "progress"> {
  /** Its row's key. */
  name: string;
  /** The reader came for this row, so it is outlined and opens by itself. */
  target: boolean;
}

const pins = {
  subagent: <Bot className="pin" />,
  capture: <ImageIcon className="pin" />,
  file: <FilePen className="pin" />,
  plan: <ListChecks className="pin" />,
  question: <MessageCircleQuestion className="pin" />,
};

export function Fold(props: FoldProps & { children: ReactNode }) {
  const { item, result, progress, children } = props;
  const { conversation, subagent: here, subagents, cwd } = useSurroundings();
  const [open, flip] = useOpened(props.name, props.target);
  const { name, summary } = captionOf(item, cwd);
  const subagent = item.subagent ?? result?.subagent;
  const diff = item.format === "diff" && !item.cut && diffSize(item.detail ?? "");
  const pin = pinOf(props);
  const toggle = ({ currentTarget }: MouseEvent) => {
    flip();
    const reveal = () => currentTarget.closest("article")?.scrollIntoView({ block: "nearest" });
    // The list has room for what opened only once it has measured it.
    if (!open) requestAnimationFrame(() => requestAnimationFrame(reveal));
  };
  return (
    <>
      <div className="fold">
        <button type="button" aria-expanded={open} disabled={!children} onClick={toggle}>
          <ChevronRight className="chevron" />
          {pin && pins[pin]}
          <span className="name truncate">{name}</span>
          <span className="summary truncate">{summary}</span>
          {diff && diff.added > 0 && <span className="added">+{diff.added}</span>}
          {diff && diff.removed > 0 && <span className="removed">−{diff.removed}</span>}
          {(result ?? item).denied ? (
            <span className="chip">denied</span>
          ) : (
            (result ?? item).failed && <span className="chip danger">failed</span>
          )}
        </button>
        {progress && <span className="aside grow truncate">{firstLine(progress.text)}</span>}
        {subagent && subagent !== here && subagents.includes(subagent) && (
          <Link href={conversationPath(conversation, { subagent })} className="chip link">
            Open subagent
          </Link>
        )}
      </div>
      {open && (children || null)}
      <Pictures item={item} />
      {result && <Pictures item={result} />}
    </>
  );
}
