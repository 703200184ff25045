// One row of a timeline: a message in full, or a step of the agent's work folded to a line.

import {
  Bot,
  ChevronRight,
  CircleAlert,
  CornerDownRight,
  Info,
  Terminal,
  type LucideIcon,
} from "lucide-react";
import { memo, type ReactNode } from "react";
import { Link } from "wouter";
import type { Item } from "../api/types";
import { clean, firstLine } from "../lib/text.logic";
import { conversationPath } from "../routes";
import { Actions } from "./Actions";
import { Block, Body } from "./Body";
import { useOpened, useSurroundings } from "./context";
import { Markdown } from "./Markdown";
import { diffSize, relativeTo, type Row } from "./timeline.logic";

interface Props extends Row {
  /** The reader came for this row, so it is outlined and opens by itself. */
  target: boolean;
  /** The id of whichever of its items is bookmarked. */
  bookmark?: string;
}

export const ItemRow = memo(function ItemRow(props: Props) {
  const { item, target, bookmark } = props;
  return (
    <article className={`item is-${item.kind}`} aria-current={target || undefined}>
      <div className="item-content">
        <Content {...props} />
      </div>
      <Actions item={item} bookmark={bookmark} />
    </article>
  );
});

const markdown = ({ text }: Item) => <Markdown text={text} />;
const plain = ({ text }: Item) => text && <div className="plain">{clean(text).trim()}</div>;
const output = ({ text }: Item) => (text.trim() ? <Block text={text} /> : null);
const input = ({ text, detail, format }: Item) => (
  <>
    {format === "diff" && <pre className="block">{clean(text)}</pre>}
    {(detail || text) && <Block text={detail || text} format={detail ? format : "text"} />}
  </>
);

function Content({ item, result, target }: Props) {
  switch (item.kind) {
    case "user":
      return (
        <div className="bubble">
          {item.steering && <span className="aside">Sent during the turn</span>}
          <Body item={item}>{plain}</Body>
        </div>
      );
    case "assistant":
      return <Body item={item}>{markdown}</Body>;
    case "command":
      return (
        <div className="bubble typed">
          <Terminal />
          <div className="grow">
            <Body item={item}>{plain}</Body>
          </div>
        </div>
      );
    case "notice":
      return <Remark item={item} target={target} name="Notice" icon={Info} />;
    case "reasoning":
    case "compaction": {
      const name = item.kind === "reasoning" ? "Thinking" : "Context compacted";
      const summary = item.kind === "reasoning" ? firstLine(item.text).replaceAll("**", "") : "";
      return (
        <Fold item={item} target={target} name={name} summary={summary}>
          {(item.text.trim() || item.images) && (
            <div className="thought">
              <Body item={item}>{markdown}</Body>
            </div>
          )}
        </Fold>
      );
    }
    case "tool":
      return (
        <Fold
          item={item}
          result={result}
          target={target}
          name={item.name ?? "Tool"}
          summary={firstLine(item.text)}
        >
          <div className="panel">
            <Body item={item}>{input}</Body>
            {result && <Body item={result}>{output}</Body>}
          </div>
        </Fold>
      );
    case "result":
      return <Remark item={item} target={target} name="Result" icon={CornerDownRight} />;
  }
}

interface RemarkProps {
  item: Item;
  target: boolean;
  name: string;
  icon: LucideIcon;
}

/** A single line as it is; anything more, folded. */
function Remark({ item, target, name, icon: Icon }: RemarkProps) {
  const summary = firstLine(item.text);
  if (!summary || item.cut || item.images || item.subagent || summary !== clean(item.text).trim()) {
    return (
      <Fold item={item} result={item} target={target} name={name} summary={summary}>
        <div className="panel">
          <Body item={item}>{output}</Body>
        </div>
      </Fold>
    );
  }
  return (
    <p className={item.failed ? "remark failed" : "remark"}>
      {item.failed ? <CircleAlert /> : <Icon />}
      {summary}
    </p>
  );
}

interface FoldProps extends Row {
  target: boolean;
  name: string;
  summary: string;
  children: ReactNode;
}

function Fold({ item, result, target, name, summary, children }: FoldProps) {
  const { conversation, subagent: here, subagents, cwd } = useSurroundings();
  const [open, flip] = useOpened(item.id, target);
  const subagent = item.subagent ?? result?.subagent;
  const diff = item.format === "diff" && !item.cut && diffSize(item.detail ?? "");
  return (
    <>
      <div className="fold">
        <button type="button" aria-expanded={open} disabled={!children} onClick={flip}>
          <ChevronRight className="chevron" />
          <span className="name truncate">{clean(name)}</span>
          <span className="summary truncate">{relativeTo(cwd, summary)}</span>
          {diff && diff.added > 0 && <span className="added">+{diff.added}</span>}
          {diff && diff.removed > 0 && <span className="removed">−{diff.removed}</span>}
          {result?.failed && <span className="chip danger">failed</span>}
          {result?.images ? <span className="chip">image</span> : null}
        </button>
        {subagent && subagent !== here && subagents.includes(subagent) && (
          <Link href={conversationPath(conversation, { subagent })} className="chip link">
            <Bot />
            Open subagent
          </Link>
        )}
      </div>
      {open && (children || null)}
    </>
  );
}
