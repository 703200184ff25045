// What the timeline and the diff panel both show of a file.

import "./review.css";

import type { ChangedFile, Opaque } from "../api/types";
import { grouped } from "../lib/text.logic";
import { statusOf } from "./files.logic";

const opaqueNames: Record<Opaque, string> = {
  binary: "binary",
  too_large: "too large",
  missing: "not here",
};

/** Lines added and removed, or why a file has no counts. */
export function Counts(counts: { added: number; removed: number; opaque?: Opaque | null }) {
  const { added, removed, opaque } = counts;
  if (opaque) return <span className="aside">{opaqueNames[opaque]}</span>;
  if (added + removed === 0) return null;
  return (
    <span className="counts">
      <span className="added">+{grouped(added)}</span>{" "}
      <span className="removed">−{grouped(removed)}</span>
    </span>
  );
}

export function Status({ file }: { file: ChangedFile }) {
  const status = statusOf(file);
  return (
    <span className="file-status" data-status={status} title={status}>
      <span aria-hidden>{status[0]!.toUpperCase()}</span>
      <span className="unseen">{status}</span>
    </span>
  );
}
