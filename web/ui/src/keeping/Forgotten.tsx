// What is forgotten, who has erased it, and bringing it back.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { refresh } from "../api/queries";
import type { Forgotten, Request } from "../api/types";
import { now } from "../lib/now";
import { useStore } from "../lib/store";
import { clean, count } from "../lib/text.logic";
import { titleOf } from "../ui/Marks";
import { Problem } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { Confirm } from "./Confirm";
import { erasure, isOpen, remainingKinds } from "./keeping.logic";

const PAGE = 20;

export function ForgottenList() {
  const [erasing, setErasing] = useState(false);
  const [shown, setShown] = useState(PAGE);
  const { data, error, refetch } = useQuery({
    queryKey: ["keeping", "forgotten"],
    queryFn: () => call({ type: "forgotten" }),
    staleTime: 0,
  });
  if (error) return <Problem error={error} retry={refetch} />;
  const rows = data?.filter(isOpen) ?? [];
  if (rows.length === 0 && !erasing) return null;
  const here = rows.filter((row) => row.erase_at);
  const inProject = (row: Forgotten) =>
    rows.filter(({ project }) => project && project.key === row.project?.key).length;
  return (
    <section>
      <div className="section-heading">
        <h2 className="grow">Forgotten</h2>
        {here.length > 0 && (
          <button type="button" className="button" onClick={() => setErasing(true)}>
            Erase here now…
          </button>
        )}
      </div>
      <p className="muted">
        Hidden everywhere. Each machine, keeper and store erases them after 30 days.
      </p>
      <ul className="card" aria-label="Forgotten">
        {rows.slice(0, shown).map((row) => (
          <Row key={row.id} row={row} siblings={inProject(row)} />
        ))}
        {rows.length > shown && (
          <li className="entry">
            <button type="button" className="button" onClick={() => setShown(shown + 5 * PAGE)}>
              Show more
            </button>
          </li>
        )}
      </ul>
      {erasing && (
        <Confirm
          title="Erase here now?"
          description={`${count(here.length, "forgotten conversation")} will be erased from this machine and its stores, and cannot be brought back from here. Other machines wait out their own 30 days.`}
          button="Erase"
          onClose={() => setErasing(false)}
          run={() => call({ type: "gc", now: true }).then(() => "Erased here.")}
        />
      )}
    </section>
  );
}

const undo = (request: Request) => void call(request).then(() => refresh(["keeping"]), report);

function Row({ row, siblings }: { row: Forgotten; siblings: number }) {
  const { id, project, stays, files } = row;
  const title =
    row.title === null ? `Conversation ${id.slice(0, 8)}` : titleOf({ title: row.title });
  return (
    <li className="entry forgotten">
      <div className="grow">
        <p className="truncate strong">{title}</p>
        <p className="aside wrap">
          {project && `${clean(project.name)} · `}
          {erasure(row, useStore(now))}
        </p>
        {stays.map((sentence) => (
          <p key={sentence} className="aside wrap">
            {sentence}
          </p>
        ))}
        {files.length > 0 && (
          <details className="aside wrap">
            <summary>{count(files.length, "file")} left alone</summary>
            {files.map(({ machine, path, kind }) => (
              <p key={machine + path}>
                {remainingKinds[kind]} on {clean(machine)}: <code>{clean(path)}</code>
              </p>
            ))}
          </details>
        )}
      </div>
      {project && siblings > 1 && (
        <button
          type="button"
          className="button"
          aria-label={`Undo all ${siblings} of ${project.name}`}
          onClick={() => undo({ type: "forget_project", project: project.key, undo: true })}
        >
          Undo all {siblings}
        </button>
      )}
      {row.title !== null && (
        <button
          type="button"
          className="button"
          aria-label={`Undo forgetting ${title}`}
          onClick={() => undo({ type: "forget", id, undo: true })}
        >
          Undo
        </button>
      )}
    </li>
  );
}
