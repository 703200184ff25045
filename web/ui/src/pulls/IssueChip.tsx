import { CircleDot } from "lucide-react";
import { issueLink } from "../conversation/names.logic";
import { clean } from "../lib/text.logic";

/** A linked issue, which leads to its page if it has one. */
export function IssueChip({ issue }: { issue: string }) {
  const { label, href } = issueLink(issue);
  const face = (
    <>
      <CircleDot />
      <span className="truncate">{clean(label)}</span>
    </>
  );
  return href ? (
    <a className="chip link" href={href} title={href} target="_blank" rel="noreferrer">
      {face}
    </a>
  ) : (
    <span className="chip" title="Linked issue">
      {face}
    </span>
  );
}
