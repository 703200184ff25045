// One entry of a timeline: a message in full, or a step of the agent's work folded to a line.

import { ChevronRight, CircleAlert, CornerDownRight, Info, Terminal } from "lucide-react";
import { memo, useDeferredValue } from "react";
import { clean, firstLine } from "../lib/text.logic";
import { Actions } from "./Actions";
import { Block, Body } from "./Body";
import { useOpened } from "./context";
import { Fold, type FoldProps } from "./Fold";
import type { Entry } from "./handover";
import { Markdown } from "./Markdown";
import { Attachments, Pictures } from "./Media";

interface Props extends FoldProps {
  shelved?: boolean;
  /** The id of whichever of its items is bookmarked. */
  bookmark?: string;
}

export const ItemRow = memo(function ItemRow({ shelved, bookmark, ...props }: Props) {
  const { item, target } = props;
  // The toolbar is hidden at first, so the row is painted without waiting for it.
  const painted = useDeferredValue(true, false);
  return (
    <article
      className={`item is-${item.kind}`}
      data-shelved={shelved}
      aria-current={target || undefined}
      aria-busy={item.draft}
    >
      <div className="item-content">
        <Content {...props} />
      </div>
      {painted && !item.draft && <Actions item={item} bookmark={bookmark} />}
    </article>
  );
});

const SENDERS = {
  agent: "Queued by agent",
  run: "Sent by the run mode",
  resume: "Deferred",
  pan: "Sent by pan",
  review: "Review",
};

const markdown = ({ text, draft }: Entry) => <Markdown text={text} growing={draft} />;
const plain = ({ text }: Entry) => text && <div className="plain">{clean(text).trim()}</div>;
const output = ({ text }: Entry) => (text.trim() ? <Block text={text} /> : null);
const input = ({ text, detail, format }: Entry) => (
  <>
    {format === "diff" && <Block text={text} />}
    {(detail || text) && <Block text={detail || text} format={detail ? format : "text"} />}
  </>
);

function Content(props: FoldProps) {
  const { item, result } = props;
  switch (item.kind) {
    case "user":
      return (
        <div className="bubble">
          {item.sender && <span className="aside">{SENDERS[item.sender]}</span>}
          {item.steering && <span className="aside">Sent during the turn</span>}
          <Body item={item}>{(whole) => <Said item={whole} />}</Body>
        </div>
      );
    case "assistant":
      return (
        <>
          <Body item={item}>{markdown}</Body>
          <Pictures item={item} />
        </>
      );
    case "command":
      return (
        <div className="bubble typed">
          <Terminal />
          <div className="grow">
            <Body item={item}>{plain}</Body>
          </div>
        </div>
      );
    case "reasoning":
    case "compaction":
      return (
        <Fold {...props}>
          {item.text.trim() && (
            <div className="thought">
              <Body item={item}>{markdown}</Body>
            </div>
          )}
        </Fold>
      );
    case "tool":
      return (
        <Fold {...props}>
          <div className="panel">
            <Body item={item}>{input}</Body>
            {result && <Body item={result}>{output}</Body>}
          </div>
        </Fold>
      );
    case "notice":
    case "result":
      return <Remark {...props} />;
  }
}

/** The user's words and files, and behind a disclosure what pan sent with them. */
function Said({ item }: { item: Entry }) {
  const [open, flip] = useOpened(`enclosed ${item.id}`);
  return (
    <>
      {plain(item)}
      <Attachments item={item} />
      {item.detail && (
        <button type="button" className="enclosed" aria-expanded={open} onClick={flip}>
          <ChevronRight className="chevron" />
          Enclosed by pan
        </button>
      )}
      {open && item.detail && (
        <div className="panel">
          <Block text={item.detail} />
        </div>
      )}
    </>
  );
}

/** A single line as it is; anything more, folded. */
function Remark(props: FoldProps) {
  const { item } = props;
  const summary = firstLine(item.text);
  if (!summary || item.cut || item.images || item.subagent || summary !== clean(item.text).trim()) {
    return (
      <Fold {...props}>
        <div className="panel">
          <Body item={item}>{output}</Body>
        </div>
      </Fold>
    );
  }
  const Icon = item.failed ? CircleAlert : item.kind === "notice" ? Info : CornerDownRight;
  return (
    <p className={item.failed ? "remark failed" : "remark"}>
      <Icon />
      {summary}
    </p>
  );
}
