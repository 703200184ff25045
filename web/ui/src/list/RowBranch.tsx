import "./list.css";

import { GitBranch } from "lucide-react";
import type { Conversation } from "../api/types";
import { clean } from "../lib/text.logic";

/** The branch that a row's checkout was last seen on. A `brief` one leaves its name to the tooltip. */
export function RowBranch({ row, brief }: { row: Conversation; brief?: boolean }) {
  if (!row.branch) return null;
  const branch = clean(row.branch);
  return (
    <span className="chip row-branch" title={`Branch: ${branch}`}>
      <GitBranch />
      <span className={brief ? "unseen" : "truncate"}>{branch}</span>
    </span>
  );
}
