// The diff panel, which takes the timeline's place.

import { Columns2, FileDiff, GitCompareArrows, Rows2, X } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import type { Comparison, Conversation, Diff } from "../api/types";
import { useEscape } from "../commands/escape";
import { useStore } from "../lib/store";
import { clean, count, grouped } from "../lib/text.logic";
import { drivable } from "../remote/machine";
import { IconButton } from "../ui/IconButton";
import { Callout, Empty, Loading, Problem, Sentence } from "../ui/Notices";
import { Segmented } from "../ui/Segmented";
import { CommentBar } from "./Comments";
import { Compare } from "./Compare";
import { pathOf, totals, treeRows } from "./files.logic";
import { FileSection, type Shown } from "./FileSection";
import { FileTree } from "./FileTree";
import { Counts } from "./parts";
import { Publishing } from "./Publishing";
import { layout, review, useDiff, useOutgoing, useTurns, type Opened } from "./state";
import { RevertButton } from "./TurnRow";

const LAYOUTS = [
  { value: "unified", label: "Unified", icon: Rows2 },
  { value: "split", label: "Split", icon: Columns2 },
] as const;

export function Panel({ conversation, opened }: { conversation: Conversation; opened: Opened }) {
  const { id } = conversation;
  const driven = drivable(conversation);
  const { of } = opened;
  const [turns, outgoing] = [useTurns(conversation), useOutgoing(conversation)];
  const isAsked = of.is !== "range" || of.range !== "";
  const { data: diff, error, refetch } = useDiff(id, of, isAsked);
  const turn = turns.find((one) => of.is === "turn" && one.turn === of.turn);
  const close = () => review(id, undefined);
  useEscape(close);

  const base = outgoing?.[0]?.default_branch ?? diff?.base ?? "default branch";
  const chip = (label: string, to: Comparison, isChosen = to.is === of.is, title?: string) => (
    <button
      key={label}
      type="button"
      className="button quiet"
      title={title}
      aria-pressed={isChosen}
      onClick={() => (isChosen && isAsked ? void refetch() : review(id, { of: to }))}
    >
      {label}
    </button>
  );
  return (
    <section className="review" aria-label="Diff panel">
      <div className="review-bar">
        <div className="review-views">
          {chip("All turns", { is: "all" })}
          {chip(`vs ${clean(base)}`, { is: "branch" })}
          {chip("Uncommitted", { is: "uncommitted" })}
          {chip("Compare…", { is: "range", range: "", folder: null })}
          {turns
            .filter((one) => one.changed || one === turn)
            .toReversed()
            .map((one) =>
              chip(`Turn ${one.turn}`, { is: "turn", turn: one.turn }, one === turn, one.prompt),
            )}
        </div>
        {outgoing && <Publishing conversation={conversation} outgoing={outgoing} />}
        <IconButton icon={X} label="Close the diff panel" onClick={close} />
      </div>
      {of.is === "range" && <Compare id={id} of={of} outgoing={outgoing} />}
      <div className="review-bar" hidden={!isAsked}>
        {diff && !error && <span className="strong">{count(diff.total, "file")}</span>}
        {diff && !error && diff.total === diff.files.length && <Counts {...totals(diff)} />}
        {turn?.reverted && <span className="chip">Reverted</span>}
        <span className="grow truncate muted">{clean(turn?.prompt ?? "")}</span>
        {turn && driven && <RevertButton id={id} turn={turn} />}
        <Segmented
          label="Layout"
          value={useStore(layout)}
          options={LAYOUTS}
          onChange={layout.set}
        />
      </div>
      {error ? (
        <div className="review-notes grow">
          <Problem error={error} retry={refetch} />
        </div>
      ) : diff ? (
        <Files key={JSON.stringify(opened)} {...{ conversation, diff }} first={opened.file} />
      ) : isAsked ? (
        <div className="grow">
          <Loading />
        </div>
      ) : (
        <Empty icon={GitCompareArrows} title="Compare two points">
          <p>Pick branches, tags or commits, or type any ref, such as HEAD~2.</p>
        </Empty>
      )}
      {driven && <CommentBar id={id} onSent={close} />}
    </section>
  );
}

/** A guess in pixels. With a low one, a whole screenful of headers would have its lines drawn at once. */
const SECTION_HEIGHT = 400;

function Files(props: { conversation: Conversation; diff: Diff; first?: string }) {
  const { conversation, diff, first } = props;
  const files = useMemo(
    () => treeRows(diff.files).flatMap((row) => (row.is === "file" ? [row.file] : [])),
    [diff],
  );
  const list = useRef<VirtualizerHandle>(null);
  const [current, setCurrent] = useState(first);
  // A section is unmounted when it is scrolled away.
  const [shown, setShown] = useState<Record<string, Shown>>({});
  const isSteering = useRef(false);
  const go = (path: string | undefined) => {
    isSteering.current = true;
    setCurrent(path);
    const at = files.findIndex((file) => pathOf(file) === path);
    if (at >= 0) list.current?.scrollToIndex(at);
  };
  const [begin] = useState(() => () => void requestAnimationFrame(() => first && go(first)));
  const follow = (offset: number) => {
    const top = files[list.current?.findItemIndex(offset + 1) ?? 0];
    if (top && !isSteering.current) setCurrent(pathOf(top));
  };
  const isCapped = diff.total > files.length;
  return (
    <>
      <div className="review-notes">
        {isCapped && (
          <Callout warning>
            This diff is capped: it shows {grouped(files.length)} of {count(diff.total, "file")}.
          </Callout>
        )}
        {diff.notes.length > 0 && (
          <Callout>
            <Sentence text={diff.notes.join("\n")} />
          </Callout>
        )}
      </div>
      {files[0] ? (
        <div className="review-body">
          <FileTree files={diff.files} current={current ?? pathOf(files[0])} onPick={go} />
          <section ref={begin} className="review-files" aria-label="Changed files">
            <Virtualizer
              ref={list}
              data={files}
              itemSize={SECTION_HEIGHT}
              onScroll={follow}
              onScrollEnd={() => (isSteering.current = false)}
            >
              {(file) => (
                <FileSection
                  key={pathOf(file)}
                  id={conversation.id}
                  file={file}
                  canComment={drivable(conversation)}
                  shown={shown[`/${pathOf(file)}`]}
                  onShow={(how) => setShown({ ...shown, [`/${pathOf(file)}`]: how })}
                />
              )}
            </Virtualizer>
          </section>
        </div>
      ) : (
        <Empty icon={FileDiff} title="No changes" />
      )}
    </>
  );
}
