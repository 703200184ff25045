import "./ring.css";

import { FoldVertical } from "lucide-react";
import { useLive } from "../api/live";
import type { Conversation } from "../api/types";
import { count } from "../lib/text.logic";
import { Popover } from "../ui/Popover";
import { dollars, readout, tokens } from "./usage.logic";

/** From here on the ring warns, in percent. */
const NEARLY_FULL = 85;

/** How full the context is, what the conversation has cost, and how often it was compacted. */
export function Usage({ conversation: { id, compactions } }: { conversation: Conversation }) {
  const told = useLive(id, (live) => live.usage);
  const shown = readout(told);
  const usage = shown && told;
  if (!usage && compactions === 0) return null;
  const { context = null, window = null, cost = null } = usage ?? {};
  const full = shown?.full ?? null;
  const facts = {
    Context:
      context !== null && `${tokens(context)}${window ? ` of ${tokens(window)}` : ""} tokens`,
    Read: usage && `${tokens(usage.input)} tokens`,
    Written: usage && `${tokens(usage.output)} tokens`,
    Cost: cost !== null && dollars(cost),
    Compacted: compactions > 0 && (compactions === 1 ? "once" : count(compactions, "time")),
  };
  const trigger = (
    <button type="button" className="button quiet usage" title="Usage">
      <span className="unseen">Usage </span>
      {full !== null && <Ring percent={full} />}
      {shown && <span>{full !== null ? `${full}%` : shown.text}</span>}
      {cost !== null && <span className="minor">{dollars(cost)}</span>}
      {compactions > 0 && (
        <span className={usage ? "minor" : undefined}>
          <FoldVertical />
          <span className="unseen">compacted </span>
          {compactions}×
        </span>
      )}
    </button>
  );
  return (
    <Popover trigger={trigger} title="Usage" align="end">
      <dl className="facts usage-facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
    </Popover>
  );
}

/** For a row: the tokens and the ring, from what the row itself holds. */
export function RowUsage({ row }: { row: Conversation }) {
  const shown = readout(row.usage);
  if (!shown) return null;
  const { text, full } = shown;
  return (
    <span className="aside row-usage" title={full === null ? undefined : `${full}% of the context`}>
      {full !== null && <Ring percent={full} />}
      {text}
    </span>
  );
}

function Ring({ percent }: { percent: number }) {
  const circle = { cx: 8, cy: 8, r: 6, pathLength: 100 };
  return (
    <svg
      className="context-ring"
      data-full={percent >= NEARLY_FULL}
      viewBox="0 0 16 16"
      aria-hidden
    >
      <circle {...circle} />
      <circle {...circle} strokeDasharray={`${percent} 100`} />
    </svg>
  );
}
