// Move to another machine: that machine's plan, and how the conversation goes on there.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { call } from "../api/client";
import { remember, status, useRow } from "../api/queries";
import type { ContinueOptions, Conversation, Mode } from "../api/types";
import { isBusy } from "../composer/sending";
import { modes } from "../composer/setup.logic";
import { NO_OPTIONS } from "../conversation/continue.logic";
import { Options, Plan } from "../conversation/ContinuePlan";
import { useStore } from "../lib/store";
import { jumpTo } from "../routes";
import { titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { Callout, Loading, Problem, Spinner } from "../ui/Notices";
import { Select } from "../ui/Select";
import { report, tell } from "../ui/Toasts";
import { OnMachine } from "./machine";
import { MachineField } from "./MachinePicker";
import { workers } from "./remote.logic";

const MODES = [
  { value: "" as const, label: "That machine's own" },
  ...Object.entries(modes).map(([value, { name }]) => ({ value: value as Mode, label: name })),
];

export function MoveDialog({ row: opened, onClose }: { row: Conversation; onClose: () => void }) {
  const { id } = opened;
  const row = useRow(id) ?? opened;
  const node = useStore(status);
  const [machine, setMachine] = useState(() => {
    const others = workers(node?.peers ?? []).filter(({ name }) => name !== opened.machine);
    const able = others.find(({ controllable }) => controllable);
    return (able ?? (opened.local ? others[0] : undefined))?.name;
  });
  const to = machine ?? node?.machine ?? "";
  const [options, setOptions] = useState(NO_OPTIONS);
  const [typingFolder, setTypingFolder] = useState(false);
  const [mode, setMode] = useState<Mode | "">("");
  const [text, setText] = useState("");
  const [waiting, setWaiting] = useState(false);
  const busy = isBusy(row);

  const planned = useQuery({
    queryKey: ["move", id, machine, options],
    // While a turn runs, only a fork can be planned; the code goes to the same place either way.
    queryFn: () =>
      call({ type: "plan_continue", id, options: { ...options, fork: true } }, machine),
    placeholderData: (last, query) => (query?.queryKey[2] === machine ? last : undefined),
    gcTime: 0,
  });
  const plan = planned.data;
  const move = useMutation({
    mutationFn: (stop: boolean) => {
      const message = text.trim() ? { text, attachments: [] } : undefined;
      const arrival = { options, mode: mode || undefined, message };
      return call({ type: "move", id, to, arrival, stop });
    },
    onMutate: () => setWaiting(false),
    onSuccess: ({ code: _code, notes, unstarted, ...moved }) => {
      remember([moved]);
      onClose();
      if (moved.id !== id) jumpTo(moved.id, {});
      if (unstarted)
        return report(new Error(`It is on ${to}, but not working. ${unstarted.message}`));
      const shut = moved.local ? "" : ` It no longer needs ${node?.machine}.`;
      tell([`Moved to ${to}.${shut}`, ...notes].join(" "));
    },
  });
  const { mutate } = move;
  useEffect(() => {
    if (waiting && !busy) mutate(false);
  }, [waiting, busy, mutate]);

  const set = (change: Partial<ContinueOptions>) => {
    move.reset();
    setOptions({ ...options, ...change });
  };
  const planAgain = () => {
    move.reset();
    void planned.refetch();
  };
  const failure = move.error ?? planned.error;
  const ready = plan && !plan.question && !planned.isFetching && !failure && !typingFolder;
  const disabled = !ready || move.isPending;
  const canStop = busy && row.holder !== "outside" && !move.isPending;
  return (
    <Modal
      title="Move to another machine"
      description={<span className="clamp">{titleOf(row)}</span>}
      busy={move.isPending}
      onClose={onClose}
      cancellable
      actions={
        <>
          {canStop && (
            <button
              type="button"
              className="button"
              disabled={disabled}
              onClick={() => mutate(true)}
            >
              Stop and move
            </button>
          )}
          <button
            type="button"
            className="button primary"
            disabled={disabled || waiting}
            onClick={() => (busy ? setWaiting(true) : mutate(false))}
          >
            {(move.isPending || waiting) && <Spinner />}
            {busy && !move.isPending ? "Move after the turn" : "Move"}
          </button>
        </>
      }
    >
      <OnMachine value={machine}>
        <fieldset className="stack" disabled={move.isPending} aria-busy={planned.isFetching}>
          <div className="pairs">
            <MachineField without={opened.machine} onPick={setMachine} />
            <div className="labelled">
              Mode
              <Select label="Mode" value={mode} options={MODES} onChange={setMode} />
            </div>
          </div>
          <label className="labelled">
            Message
            <textarea
              className="field"
              rows={2}
              placeholder="What it should do there. Optional"
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
          </label>
          {waiting && <Callout>It moves when the turn ends. Keep this open until then.</Callout>}
          {failure && <Problem error={failure} retry={planAgain} />}
          {plan && !planned.error && <Plan plan={{ ...plan, notes: [] }} set={set} />}
          {!plan && !planned.error && <Loading label={`Looking at the code on ${to}…`} />}
          <Options options={options} set={set} onTyping={setTypingFolder} />
        </fieldset>
      </OnMachine>
    </Modal>
  );
}
