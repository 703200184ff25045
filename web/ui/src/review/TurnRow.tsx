import { Info, Redo2, Undo2 } from "lucide-react";
import { memo } from "react";
import type { Turn } from "../api/types";
import { count, grouped } from "../lib/text.logic";
import { Sentence } from "../ui/Notices";
import { pathOf, totals } from "./files.logic";
import { visible } from "./lines.logic";
import { Counts, Status } from "./parts";
import { undoRevert } from "./Revert";
import { reverting, review, useDiff } from "./state";

const MOST_FILES = 6;

interface Props {
  id: string;
  turn: Turn;
  /** The conversation is this machine's, and so can be reverted here. */
  local: boolean;
}

/** The end of a turn on the timeline: the files that it changed, or why they are not known. */
export const TurnRow = memo(function TurnRow({ id, turn, local }: Props) {
  const of = { is: "turn", turn: turn.turn } as const;
  const { data: diff, error } = useDiff(id, of, turn.checkpoint === "both");
  const button = local && <RevertButton id={id} turn={turn} />;
  if (turn.checkpoint !== "both" || error) {
    return (
      <div className="item turn-end">
        <p className="remark">
          <Info />
          <span className="grow">
            <Sentence text={error?.message ?? turn.notes.join(" ")} />
          </span>
          {button}
        </p>
      </div>
    );
  }
  const more = diff ? diff.total - MOST_FILES : 0;
  return (
    <div className="item turn-end">
      <section className="turn-files" aria-label={`Changes of turn ${turn.turn}`}>
        <header>
          <strong>Turn {turn.turn}</strong>
          {diff && (
            <span className="muted">
              {diff.total > 0 ? count(diff.total, "file") : "No files changed"}
            </span>
          )}
          {diff && diff.total === diff.files.length && <Counts {...totals(diff)} />}
          {turn.reverted && <span className="chip">Reverted</span>}
          <span className="grow" />
          <span className="tools">
            {button}
            <button type="button" className="button" onClick={() => review(id, { of })}>
              Review
            </button>
          </span>
        </header>
        {diff?.files.slice(0, MOST_FILES).map((file) => (
          <button
            key={pathOf(file)}
            type="button"
            className="row"
            onClick={() => review(id, { of, file: pathOf(file) })}
          >
            <Status file={file} />
            <span className="grow truncate">
              {file.from && <span className="muted">{visible(pathOf(file, file.from))} → </span>}
              {visible(pathOf(file))}
            </span>
            <Counts {...file} />
          </button>
        ))}
        {more > 0 && (
          <button type="button" className="row muted" onClick={() => review(id, { of })}>
            and {grouped(more)} more
          </button>
        )}
        {diff?.notes.map((note) => (
          <p key={note} className="aside wrap">
            <Sentence text={note} />
          </p>
        ))}
      </section>
    </div>
  );
});

export function RevertButton({ id, turn }: { id: string; turn: Turn }) {
  return turn.undoable ? (
    <button type="button" className="button quiet" onClick={() => void undoRevert(id, turn.turn)}>
      <Redo2 />
      Undo revert
    </button>
  ) : (
    <button
      type="button"
      className="button quiet"
      aria-label={`Revert to before turn ${turn.turn}`}
      disabled={turn.checkpoint === "neither" || turn.checkpoint === "running"}
      onClick={() => reverting.set({ id, turn: turn.turn })}
    >
      <Undo2 />
      Revert
    </button>
  );
}
