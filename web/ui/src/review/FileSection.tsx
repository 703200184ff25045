// One file of a diff. Its lines are fetched when it comes into view.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, FoldVertical, UnfoldVertical } from "lucide-react";
import { call } from "../api/client";
import type { ChangedFile, Opaque } from "../api/types";
import { count } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { Callout, Loading, Problem } from "../ui/Notices";
import { pathOf } from "./files.logic";
import { Lines } from "./Lines";
import { visible } from "./lines.logic";
import { Counts, Status } from "./parts";

export type Shown = "nothing" | "changes" | "whole";

/** A file with more changed lines begins folded. */
const MOST_LINES = 800;
const LINE_HEIGHT = 20;
const CONTEXT = { changes: 3, whole: 1e9 };

const reasons: Record<Opaque, string> = {
  binary: "This file is binary, so it has no lines to show.",
  too_large: "This file is too large to compare.",
  missing: "One side of this file is in a commit that this machine lacks.",
};

interface Props {
  id: string;
  file: ChangedFile;
  canComment: boolean;
  shown: Shown | undefined;
  onShow: (shown: Shown) => void;
}

export function FileSection({ id, file, canComment, shown: chosen, onShow }: Props) {
  const { from, old, new: now, opaque } = file;
  const changed = file.added + file.removed;
  const shown = chosen ?? (changed > MOST_LINES ? "nothing" : "changes");
  const patch = useQuery({
    queryKey: ["patch", id, file, shown],
    queryFn: () => call({ type: "patch", id, file, context: CONTEXT[shown as "whole"] }),
    enabled: shown !== "nothing" && changed > 0,
    placeholderData: keepPreviousData,
    gcTime: 30_000,
  });
  const path = visible(pathOf(file));
  const isOpen = shown !== "nothing";
  return (
    <section className="file-diff" aria-label={path}>
      <header>
        <button
          type="button"
          className="grow"
          aria-expanded={isOpen}
          onClick={() => onShow(isOpen ? "nothing" : "changes")}
        >
          {isOpen ? <ChevronDown /> : <ChevronRight />}
          <Status file={file} />
          <span className="truncate">
            {from !== null && <span className="muted">{visible(pathOf(file, from))} → </span>}
            {path}
          </span>
        </button>
        {old && now && old.mode !== now.mode && (
          <span className="chip">
            {old.mode} → {now.mode}
          </span>
        )}
        <Counts {...file} />
        {isOpen && old && now && changed > 0 && (
          <IconButton
            icon={shown === "whole" ? FoldVertical : UnfoldVertical}
            label={shown === "whole" ? "Show only the changes" : "Show the whole file"}
            onClick={() => onShow(shown === "whole" ? "changes" : "whole")}
          />
        )}
      </header>
      {!isOpen ? (
        !chosen && (
          <button type="button" className="gap" onClick={() => onShow("changes")}>
            Show {count(changed, "changed line")}
          </button>
        )
      ) : changed === 0 ? (
        <p className="gap">{opaque ? reasons[opaque] : "No lines changed."}</p>
      ) : patch.error ? (
        <Problem error={patch.error} retry={patch.refetch} />
      ) : patch.data ? (
        <Lines {...{ id, file, canComment }} patch={patch.data} onUnfold={() => onShow("whole")} />
      ) : (
        <div style={{ height: (changed + 4) * LINE_HEIGHT }}>
          <Loading />
        </div>
      )}
      {isOpen && patch.data && patch.data.capped > 0 && (
        <Callout warning>
          This file’s diff is capped, with {count(patch.data.capped, "line")} left out.
        </Callout>
      )}
    </section>
  );
}
