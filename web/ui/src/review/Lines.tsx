// A file's changed lines, in colour, with the comments on them.

import { Plus } from "lucide-react";
import { Fragment, memo, useMemo } from "react";
import type { ChangedFile, Patch } from "../api/types";
import { Tokens } from "../code/Code";
import { useHighlight } from "../code/highlight";
import type { Line as Coloured } from "../code/tokens.logic";
import { useStore } from "../lib/store";
import { count } from "../lib/text.logic";
import { addComment, CommentBox } from "./Comments";
import { pathOf } from "./files.logic";
import { numbered, sideBySide, type Line, type Side } from "./lines.logic";
import { layout, useComments } from "./state";
import { editsIn, marked, type Span } from "./words.logic";

interface Props {
  id: string;
  file: ChangedFile;
  patch: Patch;
  canComment: boolean;
  onUnfold: () => void;
}

export function Lines({ id, file, patch, canComment, onUnfold }: Props) {
  const { runs, code } = useMemo(() => numbered(patch), [patch]);
  const edits = useMemo(() => new Map(runs.flatMap(({ lines }) => editsIn(lines))), [runs]);
  const language = file.path.split(/[./]/).at(-1)?.toLowerCase();
  const colours = { old: useHighlight(code.old, language), new: useHighlight(code.new, language) };
  const isSplit = useStore(layout) === "split" && file.old !== null && file.new !== null;
  const comments = new Map(useComments(id).map((comment) => [comment.key, comment]));

  const cell = (line: Line | undefined, only?: Side) =>
    line ? (
      <Cell
        {...{ id, file, line, only, canComment }}
        colours={colours[line.side][line.index]}
        edits={edits.get(line)}
      />
    ) : (
      <div className="diff-line" data-sign="none" />
    );
  const box = (line: Line | undefined) => {
    const comment = line && canComment && comments.size > 0 && comments.get(keyOf(file, line));
    return comment && <CommentBox id={id} comment={comment} />;
  };
  return (
    <div className="diff-lines" data-split={isSplit}>
      {runs.map(({ skipped, lines }) => (
        <Fragment key={lines[0] && nameOf(lines[0])}>
          {skipped > 0 && (
            <button type="button" className="gap" onClick={onUnfold}>
              {count(skipped, "unchanged line")}
            </button>
          )}
          {isSplit
            ? sideBySide(lines).map((row) => (
                <Fragment key={nameOf((row.new ?? row.old)!)}>
                  {cell(row.old, "old")}
                  {cell(row.new, "new")}
                  {row.old !== row.new && box(row.old)}
                  {box(row.new)}
                </Fragment>
              ))
            : lines.map((line) => (
                <Fragment key={nameOf(line)}>
                  {cell(line)}
                  {box(line)}
                </Fragment>
              ))}
        </Fragment>
      ))}
    </div>
  );
}

const Cell = memo(function Cell(props: {
  id: string;
  file: ChangedFile;
  line: Line;
  /** The side whose number is shown, if not both. */
  only: Side | undefined;
  canComment: boolean;
  colours: Coloured | undefined;
  edits: Span[] | undefined;
}) {
  const { id, file, line, only, canComment, colours, edits } = props;
  const tokens = colours ?? [{ start: 0, text: line.text }];
  const [number, removed] = [line[line.side]!, line.side === "old"];
  const path = pathOf(file, (removed && file.from) || file.path);
  return (
    <div className="diff-line" data-sign={line.sign}>
      {only !== "new" && <span className="number">{line.old}</span>}
      {only !== "old" && <span className="number">{line.new}</span>}
      <span className="diff-sign">
        {line.sign}
        {canComment && (
          <button
            type="button"
            aria-label={`Comment on ${removed ? "removed " : ""}line ${number}`}
            onClick={() =>
              addComment(id, {
                key: keyOf(file, line),
                path,
                line: number,
                removed,
                code: line.text,
              })
            }
          >
            <Plus />
          </button>
        )}
      </span>
      <code>
        <Tokens line={edits ? marked(tokens, edits) : tokens} />
        {line.unended && <span className="unended"> (no line ending)</span>}
      </code>
    </div>
  );
});

function nameOf(line: Line): string {
  return `${line.side} ${line[line.side]}`;
}

function keyOf(file: ChangedFile, line: Line): string {
  return `${pathOf(file)} ${file[line.side]?.blob} ${nameOf(line)}`;
}
