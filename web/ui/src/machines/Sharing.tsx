// Which of this machine's projects are sent to the others.

import { useIsMutating, useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { VList } from "virtua";
import { call } from "../api/client";
import { refresh, useProjects } from "../api/queries";
import type { ProjectRow, ProjectUse, Status } from "../api/types";
import { clean, count, size, whereabouts } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { Modal } from "../ui/Modal";
import { Callout, Loading, Problem, Sentence, Spinner } from "../ui/Notices";
import { Switch } from "../ui/Switch";
import { caveat } from "./machines.logic";

const ROW_HEIGHT = 52;
const ROWS_IN_VIEW = 7.5;
const mutationKey = ["exclude"];

interface SharingProps {
  /** With it, other machines' projects are listed too, and each with what it takes. */
  usage?: ProjectUse[];
  onForget?: (project: ProjectRow) => void;
}

/** A switch for each project that has run here; a change takes effect at once. */
export function Sharing({ usage, onForget }: SharingProps) {
  const { data, error, refetch } = useProjects();
  const [filter, setFilter] = useState("");
  const change = useMutation({
    mutationKey,
    mutationFn: async ({ key, name, excluded: was }: ProjectRow) => {
      const outcome = await call({
        type: "exclude",
        what: { by: "project", name: key },
        excluded: !was,
      });
      await refresh(["projects"]);
      return caveat(name, !was, outcome);
    },
  });

  if (!data) return error ? <Problem error={error} retry={refetch} /> : <Loading />;
  const own = data.filter((project) => (usage ? project.conversations : project.local) > 0);
  if (own.length === 0)
    return (
      <p className="card hint">
        No conversation has run on this machine yet. Those that do will be shared.
      </p>
    );

  const needle = filter.trim().toLowerCase();
  // By name, so that no row moves under the pointer when an agent writes.
  const rows = own
    .filter(({ name, key }) => `${name} ${key}`.toLowerCase().includes(needle))
    .toSorted((a, b) => a.name.localeCompare(b.name) || a.key.localeCompare(b.key));
  const kept = own.filter((project) => project.excluded).length;
  return (
    <>
      <div className="card sharing">
        {own.length > ROWS_IN_VIEW && (
          <div className="sharing-filter">
            <input
              aria-label="Filter projects"
              placeholder="Filter projects"
              value={filter}
              onChange={({ target }) => setFilter(target.value)}
            />
            <span className="aside">
              {own.length - kept} shared, {kept} kept back
            </span>
          </div>
        )}
        {rows.length === 0 && <p className="hint">No project matches</p>}
        <VList
          data={rows}
          itemSize={ROW_HEIGHT}
          style={{ height: Math.min(rows.length, ROWS_IN_VIEW) * ROW_HEIGHT }}
        >
          {(project) => (
            <Project
              key={project.key}
              project={project}
              use={usage?.find(({ key }) => key === project.key)}
              flip={() => change.mutate(project)}
              forget={onForget && (() => onForget(project))}
            />
          )}
        </VList>
      </div>
      {change.error && <Problem error={change.error} />}
      {change.data && (
        <Callout>
          <Sentence text={change.data} />
        </Callout>
      )}
    </>
  );
}

interface ReviewProps {
  node: Status;
  title: string;
  /** The label of the button that goes on. */
  next: string;
  busy?: boolean;
  onNext: () => void;
  onClose: () => void;
  children?: ReactNode;
}

/** The first step of either side of a pairing: what this machine is about to share. */
export function Review({ node, title, next, busy, onNext, onClose, children }: ReviewProps) {
  const shown = useProjects().isSuccess;
  const reading = node.progress.some(({ job }) => job !== "receive");
  const changing = useIsMutating({ mutationKey }) > 0;
  return (
    <Modal
      title={title}
      description={`These projects will be shared from ${node.machine}, with their conversations and code. Switch off any that should stay here.`}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="button"
          className="button primary"
          disabled={!shown || reading || changing || busy}
          onClick={onNext}
        >
          {busy && <Spinner />}
          {next}
        </button>
      }
    >
      {reading && (
        <Callout>
          Your history is still being read. You can go on once every project is listed.
        </Callout>
      )}
      <Sharing />
      {children}
    </Modal>
  );
}

interface ProjectProps {
  project: ProjectRow;
  use?: ProjectUse;
  flip: () => void;
  forget?: () => void;
}

function Project({ project, use, flip, forget }: ProjectProps) {
  return (
    <div className="entry">
      <div className="grow">
        <p className="truncate strong">{clean(project.name)}</p>
        <p className="aside truncate" title={project.key}>
          {[
            use && size(use.stored + use.code),
            count(forget ? project.conversations : project.local, "conversation"),
            use && use.code > 0 && `${size(use.code)} of code`,
            whereabouts(project.key),
          ]
            .filter(Boolean)
            .join(" · ")}
        </p>
      </div>
      {project.local > 0 && (
        <>
          <span className="aside">{project.excluded ? "Kept back" : "Shared"}</span>
          <Switch label={`Share ${project.name}`} checked={!project.excluded} onChange={flip} />
        </>
      )}
      {forget && <IconButton icon={Trash2} label={`Forget ${project.name}`} onClick={forget} />}
    </div>
  );
}
