// New conversation with options.

import { useMutation } from "@tanstack/react-query";
import { useId, useState, type KeyboardEvent } from "react";
import type { ContextChange } from "../api/types";
import { readyToSend } from "../composer/Composer";
import { draftOf } from "../composer/drafts";
import { TroubleBanner } from "../composer/Trouble";
import { isComposing } from "../lib/keys";
import { later } from "../lib/later";
import { useStore } from "../lib/store";
import { MachineField } from "../remote/MachinePicker";
import { OnMachine, useMachine } from "../remote/machine";
import { jumpTo } from "../routes";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { Select } from "../ui/Select";
import { RunTarget } from "../worktrees/RunTarget";
import { begin, lastFolderOn, useChoices } from "./choices";
import { ContextFields, TuningFields } from "./OptionFields";
import { useFolders, usePlaces } from "./places";
import { placeOf } from "./places.logic";

const IssueField = later(async () => (await import("../pulls/IssueField")).IssueField);

const draft = draftOf("options");

interface Props {
  from: string;
  onClose: () => void;
}

export function OptionsDialog(props: Props) {
  const [machine, setMachine] = useState<string>();
  return (
    <OnMachine value={machine}>
      <OptionsOn {...props} onMachine={setMachine} />
    </OnMachine>
  );
}

function OptionsOn({ from, onClose, onMachine }: Props & { onMachine: (to?: string) => void }) {
  const machine = useMachine();
  const [folder, setFolder] = useState(from);
  // The agent is asked about a folder only once it has been typed in full.
  const [typed, setTyped] = useState(from);
  const [context, setContext] = useState<ContextChange>({});
  const [issue, setIssue] = useState("");
  const choices = useChoices(folder, true);
  const [places, completions, list] = [usePlaces(), useFolders(typed), useId()];

  const { mutate, isPending, error } = useMutation({
    mutationFn: async () => {
      const [cwd, text] = [typed.trim(), draft.contents.get().text.trim()];
      if (text && !readyToSend(draft)) return;
      const { id } = await begin(
        {
          ...choices.beginning,
          cwd: cwd || undefined,
          context,
          issue: issue.trim() || undefined,
          message: text ? { text, attachments: [] } : undefined,
        },
        machine,
      );
      lastFolderOn(machine).set(cwd);
      draft.edit({ text: "" });
      onClose();
      draftOf(id).focus();
      jumpTo(id, {});
    },
  });
  const startOnEnter = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    if (!isPending) mutate();
  };
  const settle = (to: string) => {
    setTyped(to);
    setFolder(to.trim());
  };
  const place = placeOf(folder, places);
  const failure = error ?? choices.error;

  return (
    <Modal
      title="New conversation"
      description="The project remembers these choices for its next one."
      busy={isPending}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="button"
          className="button primary"
          disabled={isPending}
          onClick={() => mutate()}
        >
          {isPending && <Spinner />}
          Start
        </button>
      }
    >
      {failure && <Problem error={failure} />}
      <TroubleBanner trouble={choices.instance?.trouble ?? null} />
      <MachineField
        onPick={(to) => {
          onMachine(to);
          settle(to ? lastFolderOn(to).get() : from);
        }}
      />
      <div className="pairs">
        <div className="labelled">
          Project
          <Select
            label="Project"
            value={place?.folder ?? folder}
            options={[
              { value: "", label: "No project" },
              ...(folder && !place ? [{ value: folder, label: "That of the folder" }] : []),
              ...places.map(({ name, folder: value }) => ({ value, label: name })),
            ]}
            onChange={settle}
          />
        </div>
        <label className="labelled">
          Folder
          <input
            className="field"
            list={list}
            placeholder="~/Projects, or else ~"
            spellCheck={false}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            onBlur={() => settle(typed)}
          />
        </label>
        <TuningFields choices={choices} />
      </div>
      {choices.aim.offered && (
        <div className="labelled">
          Runs in
          <div className="whereto">
            <RunTarget aim={choices.aim} />
          </div>
        </div>
      )}
      <datalist id={list}>
        {completions.map((path) => (
          <option key={path}>{path}</option>
        ))}
      </datalist>
      <ContextFields choices={choices} change={context} onChange={setContext} />
      <div className="labelled">
        Linked issue
        <IssueField
          label="Linked issue"
          cwd={folder}
          value={issue}
          onChange={setIssue}
          onKeyDown={startOnEnter}
        />
      </div>
      <FirstMessage onKeyDown={startOnEnter} />
    </Modal>
  );
}

function FirstMessage({ onKeyDown }: { onKeyDown: (event: KeyboardEvent) => void }) {
  const text = useStore(draft.contents, (contents) => contents.text);
  return (
    <label className="labelled">
      First message
      <textarea
        className="field"
        rows={3}
        placeholder="Optional"
        value={text}
        onChange={({ target }) => draft.edit({ text: target.value })}
        onKeyDown={onKeyDown}
      />
    </label>
  );
}
