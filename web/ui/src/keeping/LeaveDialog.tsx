// Parting from the other machines, once the user has seen what is only here.

import "./keeping.css";

import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { clean } from "../lib/text.logic";
import { titleOf } from "../ui/Marks";
import { Callout, Loading, Problem, Sentence } from "../ui/Notices";
import { Confirm } from "./Confirm";
import { farewell } from "./keeping.logic";

export function LeaveDialog({ onClose }: { onClose: () => void }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["plan-leave"],
    queryFn: () => call({ type: "plan_leave" }),
    gcTime: 0,
  });
  return (
    <Confirm
      title="Leave the other machines?"
      description="This machine stops syncing, keeps what it has, and can pair again."
      button="Leave"
      disabled={!data}
      onClose={onClose}
      run={() => call({ type: "leave" }).then(farewell)}
    >
      {!data && (error ? <Problem error={error} retry={refetch} /> : <Loading label="Syncing…" />)}
      {data?.only_here.length === 0 && <p>No conversation is only here.</p>}
      <Listed heading="Only here" lines={data?.only_here.map((row) => [row.id, titleOf(row)])} />
      {data?.sole_key && (
        <p>
          <Sentence text={data.sole_key} />
        </p>
      )}
      <Listed
        heading="Worktrees with work in them"
        lines={data?.dirty_worktrees.map((it) => [it.folder, clean(`${it.folder}: ${it.reason}`)])}
      />
      <Callout>
        <Sentence text="To delete what pan keeps here too, run `pan vault leave --wipe`." />
      </Callout>
    </Confirm>
  );
}

function Listed({ heading, lines }: { heading: string; lines?: [string, string][] }) {
  if (!lines?.length) return null;
  return (
    <div className="leaving">
      <p className="strong">{heading}</p>
      <ul className="muted" aria-label={heading}>
        {lines.map(([key, line]) => (
          <li key={key}>{line}</li>
        ))}
      </ul>
    </div>
  );
}
