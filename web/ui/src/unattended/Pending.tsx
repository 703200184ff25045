// What the shelf holds: the run with its progress and tasks, and the deferred resumes.

import "./unattended.css";

import {
  AlarmClock,
  Check,
  ChevronRight,
  Circle,
  CircleCheck,
  DoorOpen,
  Pause,
  Play,
  Trash2,
  X,
} from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { Resume, ResumeChange, Run } from "../api/types";
import { now } from "../lib/now";
import { useStore } from "../lib/store";
import { clean } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { report } from "../ui/Toasts";
import { runModes } from "./modes";
import { momentOf, progressOf, statusNames } from "./pending.logic";

interface Whose {
  id: string;
  actionable: boolean;
}

export function Pending({
  run,
  resumes,
  ...whose
}: Whose & { run: Run | null; resumes: Resume[] }) {
  return (
    <div className="unattended">
      {run && <Progress run={run} {...whose} />}
      {resumes.length > 0 && (
        <ol aria-label="Deferred resumes">
          {resumes.map((resume) => (
            <Deferred key={resume.key} resume={resume} {...whose} />
          ))}
        </ol>
      )}
    </div>
  );
}

function Progress({ id, actionable, run }: Whose & { run: Run }) {
  const [open, setOpen] = useState(true);
  const { mode, status, tasks, note, prompt } = run;
  const { name, icon: Icon } = runModes[mode];
  const { text, share } = progressOf(run);
  const change = (is: "pause" | "resume" | "complete" | "manual") => () =>
    call({ type: "run", id, change: { is } }).catch(report);
  return (
    <section aria-label={name} data-status={status}>
      <header className="unattended-line">
        <Icon />
        <strong>{name}</strong>
        <output className="chip">{statusNames[status]}</output>
        <span className="grow truncate muted" title={clean(prompt)}>
          {clean(prompt.slice(0, 300))}
        </span>
        <span className="aside">{text}</span>
        {tasks.length > 0 && (
          <IconButton
            icon={ChevronRight}
            label="Tasks"
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        )}
        {actionable && status === "paused" && (
          <IconButton icon={Play} label="Resume" onClick={change("resume")} />
        )}
        {actionable && status !== "paused" && status !== "done" && (
          <IconButton icon={Pause} label="Pause after this turn" onClick={change("pause")} />
        )}
        {actionable && mode === "mission" && status !== "done" && (
          <IconButton icon={Check} label="Mark as done" onClick={change("complete")} />
        )}
        {actionable && <IconButton icon={X} label="Back to Manual" onClick={change("manual")} />}
      </header>
      {share !== undefined && <progress aria-label="Progress" value={share} />}
      {note && <p className="aside wrap">{clean(note)}</p>}
      {open && tasks.length > 0 && (
        <ul aria-label="Tasks">
          {tasks.map((task, place) => (
            // oxlint-disable-next-line react/no-array-index-key -- A task has nothing but its place.
            <li key={place} data-done={task.done}>
              {task.done ? <CircleCheck /> : <Circle />}
              <span className="unseen">{task.done ? "Done:" : "Open:"}</span>
              <span className="grow">{clean(task.text)}</span>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

function Deferred({ id, actionable, resume }: Whose & { resume: Resume }) {
  const { key, prompt, trigger, at } = resume;
  const time = useStore(now);
  const change = (to: ResumeChange) => () =>
    call({ type: "change_resume", id, key, change: to }).catch(report);
  const Icon = { time: AlarmClock, reopening: DoorOpen, user: Pause }[trigger];
  return (
    <li className="unattended-line">
      <Icon />
      <span
        className="aside"
        title={trigger === "time" ? new Date(at).toLocaleString() : undefined}
      >
        {momentOf(resume, time)}
      </span>
      {resume.by_agent && <span className="chip">Queued by agent</span>}
      <span className="grow truncate" title={clean(prompt)}>
        {clean(prompt.slice(0, 300))}
      </span>
      {actionable && (
        <>
          <IconButton icon={Play} label="Fire now" onClick={change("fire")} />
          {trigger !== "time" && Date.parse(at) > time && (
            <IconButton icon={AlarmClock} label="Fire at its time" onClick={change("on_time")} />
          )}
          {trigger !== "reopening" && (
            <IconButton
              icon={DoorOpen}
              label="Fire on reopening"
              onClick={change("on_reopening")}
            />
          )}
          <IconButton icon={Trash2} label="Cancel this resume" onClick={change("cancel")} />
        </>
      )}
    </li>
  );
}
