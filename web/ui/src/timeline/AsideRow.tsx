import { Info } from "lucide-react";
import { memo } from "react";
import type { Aside } from "../api/types";
import { later } from "../lib/later";
import { clean } from "../lib/text.logic";
import { Sentence } from "../ui/Notices";
import { DeedLine } from "../worktrees/Activity";
import { Block } from "./Body";

const Seed = later(async () => (await import("../handoff/Seed")).Seed);

/** What pan put on the timeline: a `!` command with its output, a deed, or a notice. */
export const AsideRow = memo(function AsideRow({ aside }: { aside: Aside }) {
  if (aside.kind === "handoff") return <Seed seed={aside} />;
  if (aside.kind === "deed") {
    return (
      <article className="item is-notice">
        <DeedLine deed={aside} />
      </article>
    );
  }
  if (aside.kind === "notice") {
    return (
      <article className="item is-notice">
        <p className="remark">
          <Info />
          <span>
            <Sentence text={aside.text} />
          </span>
        </p>
      </article>
    );
  }
  const { command, output, status, shared } = aside;
  return (
    <article className="item is-shell">
      <div className="shell-run">
        <header>
          <code className="grow">{clean(command)}</code>
          {!shared && <span className="chip">not shared with the agent</span>}
          {status !== 0 && (
            <span className="chip danger">{status === null ? "stopped" : `exit ${status}`}</span>
          )}
        </header>
        {output.trim() && <Block text={output} />}
      </div>
    </article>
  );
});
