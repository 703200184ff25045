// The parts of the Continue here dialog.

import { useState } from "react";
import type { ContinueOptions, ContinuePlan } from "../api/types";
import { isComposing } from "../lib/keys";
import { agentNames, clean } from "../lib/text.logic";
import { useMachine } from "../remote/machine";
import { Age } from "../ui/Age";
import { Callout, Sentence } from "../ui/Notices";
import { Select } from "../ui/Select";
import { answers, asking, changes } from "./continue.logic";

type SetOptions = (change: Partial<ContinueOptions>) => void;

/** What will happen, where, and what must be settled first. */
export function Plan({ plan, set }: { plan: ContinuePlan; set: SetOptions }) {
  const { snapshot, cwd } = plan;
  const machine = useMachine();
  const question = plan.question && asking(plan.question, plan, machine);
  return (
    <>
      <p>
        <Sentence text={plan.summary} />
      </p>
      <dl className="facts">
        <dt>From</dt>
        <dd>{clean(plan.from)}</dd>
        <dt>Agent</dt>
        <dd>
          <AgentPicker plan={plan} set={set} />
        </dd>
        <dt>Folder</dt>
        <dd>{cwd ? <code>{clean(cwd)}</code> : "Not settled yet"}</dd>
        <dt>Snapshot</dt>
        <dd>
          {snapshot ? (
            <>
              Taken <Age at={snapshot.at} long />
            </>
          ) : (
            "None comes along"
          )}
        </dd>
        {snapshot && (
          <>
            <dt>Branch</dt>
            <dd>{snapshot.branch ? <code>{clean(snapshot.branch)}</code> : "Detached HEAD"}</dd>
            <dt>Changes</dt>
            <dd>{changes(snapshot)}</dd>
          </>
        )}
      </dl>
      {question && (
        <Callout warning>
          <p>
            <Sentence text={question.text} />
          </p>
          <ul className="muted">
            {question.details.map((detail) => (
              <li key={detail}>{clean(detail)}</li>
            ))}
          </ul>
          <div className="choices">
            {question.choices.map((choice) => (
              <button
                key={choice.label}
                type="button"
                className="button"
                onClick={() => set(choice.set)}
              >
                {choice.label}
              </button>
            ))}
          </div>
        </Callout>
      )}
      {plan.left_behind.length > 0 && (
        <Callout warning>
          <strong>Left behind</strong>
          <ul>
            {plan.left_behind.map((note) => (
              <li key={note}>
                <Sentence text={note} />
              </li>
            ))}
          </ul>
        </Callout>
      )}
      <Notes notes={plan.notes} />
    </>
  );
}

function AgentPicker({ plan: { harness, agents }, set }: { plan: ContinuePlan; set: SetOptions }) {
  const options = [...new Set([...agents, harness])].map((value) => ({
    value,
    label: agentNames[value] + (agents.includes(value) ? "" : " (not installed)"),
  }));
  return (
    <Select
      label="Agent"
      value={harness}
      options={options}
      onChange={(to) => set({ harness: to })}
    />
  );
}

function Notes({ notes }: { notes: string[] }) {
  return notes.map((note) => (
    <Callout key={note}>
      <Sentence text={note} />
    </Callout>
  ));
}

interface OptionsProps {
  options: ContinueOptions;
  set: SetOptions;
  /** Told whether the folder field holds something that has not been planned yet. */
  onTyping: (typing: boolean) => void;
}

/** The choices that are always open, after those made in answer to a question. */
export function Options({ options, set, onTyping }: OptionsProps) {
  const [folder, setFolder] = useState("");
  const planFolder = () => {
    onTyping(false);
    set({ cwd: folder.trim() || null });
  };
  return (
    <div className="options">
      {answers(options).map((answer) => (
        <Check key={answer.label} label={answer.label} checked onChange={() => set(answer.set)} />
      ))}
      <Check
        label="Use a new worktree"
        checked={options.worktree}
        onChange={(worktree) => set({ worktree, no_code: false })}
      />
      <Check
        label="Leave the code behind"
        checked={options.no_code}
        onChange={(no_code) => set({ no_code, worktree: false })}
      />
      <label className="labelled">
        Another folder
        <input
          className="field"
          placeholder="A full path or ~/folder, then Enter"
          spellCheck={false}
          value={folder}
          onChange={({ target }) => {
            setFolder(target.value);
            onTyping(target.value.trim() !== (options.cwd ?? ""));
          }}
          onBlur={() => folder.trim() !== (options.cwd ?? "") && planFolder()}
          onKeyDown={(event) =>
            event.key === "Enter" && !isComposing(event.nativeEvent) && planFolder()
          }
        />
      </label>
    </div>
  );
}

function Check({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
      />
      {label}
    </label>
  );
}
