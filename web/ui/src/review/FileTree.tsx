import { ChevronDown, ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import { Virtualizer } from "virtua";
import type { ChangedFile } from "../api/types";
import { pathOf, treeRows, type TreeRow } from "./files.logic";
import { visible } from "./lines.logic";
import { Counts, Status } from "./parts";

interface Props {
  files: readonly ChangedFile[];
  current: string;
  onPick: (path: string) => void;
}

/** A diff's files by folder, with a filter. */
export function FileTree({ files, current, onPick }: Props) {
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [typed, setTyped] = useState("");
  const rows = useMemo(() => {
    const wanted = typed.trim().toLowerCase();
    const matching = files.filter((file) => pathOf(file).toLowerCase().includes(wanted));
    return treeRows(matching, wanted ? undefined : closed);
  }, [files, closed, typed]);
  const flip = (key: string) => {
    const next = new Set(closed);
    if (!next.delete(key)) next.add(key);
    setClosed(next);
  };
  const draw = (row: TreeRow) => (
    <button
      key={row.key}
      type="button"
      className="row"
      style={{ paddingLeft: 8 + row.depth * 12 }}
      title={visible(row.key)}
      aria-expanded={row.is === "folder" ? row.open : undefined}
      aria-current={row.key === current || undefined}
      onClick={() => (row.is === "folder" ? flip(row.key) : onPick(row.key))}
    >
      {row.is === "file" ? (
        <Status file={row.file} />
      ) : row.open ? (
        <ChevronDown />
      ) : (
        <ChevronRight />
      )}
      <span className="grow truncate">{visible(row.name)}</span>
      {row.is === "file" && <Counts {...row.file} />}
    </button>
  );
  return (
    <nav className="review-tree" aria-label="File tree">
      <input
        className="field"
        aria-label="Filter files"
        placeholder="Filter files"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <div>
        {rows.length === 0 && <p className="hint">No file matches.</p>}
        <Virtualizer data={rows} itemSize={26}>
          {draw}
        </Virtualizer>
      </div>
    </nav>
  );
}
