// What each project takes of the disk, what is kept back, and what is forgotten.

import "./keeping.css";

import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { call, onEvent } from "../api/client";
import { refresh } from "../api/queries";
import type { Exclusion, ProjectRow } from "../api/types";
import { coalesce } from "../lib/coalesce";
import { count } from "../lib/text.logic";
import { Sharing } from "../machines/Sharing";
import { Problem } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { Confirm } from "./Confirm";
import { ForgottenList } from "./Forgotten";
import { diskSummary, exclusionLabel } from "./keeping.logic";

// Measuring walks the whole vault.
const reload = coalesce(() => refresh(["keeping"]), 2000);

export function Storage() {
  const [doomed, setDoomed] = useState<ProjectRow | null>(null);
  const { data, error, refetch } = useQuery({
    queryKey: ["keeping", "disk"],
    queryFn: () => call({ type: "disk_use" }),
    staleTime: 0,
  });
  useEffect(() => onEvent(({ type }) => (type === "reset" || type === "keeping") && reload()), []);
  const switched = new Set(data?.projects.filter((it) => it.excluded).map((it) => it.key));
  const others = data?.exclusions.filter(({ by, name }) => by !== "project" || !switched.has(name));
  return (
    <>
      <section>
        <h2>Projects and disk use</h2>
        <p className="muted">
          A project that is kept back works as usual here, and nothing of it is sent.{" "}
          {data && diskSummary(data)}
        </p>
        {error && <Problem error={error} retry={refetch} />}
        <Sharing usage={data?.projects ?? []} onForget={setDoomed} />
        {others && others.length > 0 && <Exclusions all={others} />}
      </section>
      <ForgottenList />
      {doomed && (
        <Confirm
          title={`Forget ${doomed.name}?`}
          description={`Its ${count(doomed.conversations, "conversation")} will be hidden on every machine now, and erased with their code after 30 days. You can undo it until then. Your checkouts and the agents' own files stay.`}
          button="Forget"
          onClose={() => setDoomed(null)}
          run={async () => {
            const { done, refused } = await call({
              type: "forget_project",
              project: doomed.key,
              undo: false,
            });
            return [`Forgot ${count(done.length, "conversation")}.`, ...refused].join(" ");
          }}
        />
      )}
    </>
  );
}

const include = (what: Exclusion) =>
  call({ type: "exclude", what, excluded: false }).then(() => refresh(["keeping"]), report);

function Exclusions({ all }: { all: Exclusion[] }) {
  return (
    <ul className="card exclusions" aria-label="Exclusions">
      {all.map((what) => (
        <li key={what.by + what.name} className="entry">
          <p className="grow wrap">{exclusionLabel(what)}</p>
          <span className="aside">Kept back</span>
          <button
            type="button"
            className="button"
            aria-label={`Include ${exclusionLabel(what)}`}
            onClick={() => void include(what)}
          >
            Include
          </button>
        </li>
      ))}
    </ul>
  );
}
