// Continue in a new conversation: from a summary, a handoff document or an exact copy.

import "../home/home.css";
import "./handoff.css";

import { Radio } from "@base-ui/react/radio";
import { RadioGroup } from "@base-ui/react/radio-group";
import { useMutation } from "@tanstack/react-query";
import { CircleHelp, Copy, FileText, Forward } from "lucide-react";
import { useId, useState } from "react";
import { call } from "../api/client";
import { fetchRows } from "../api/queries";
import type { Conversation } from "../api/types";
import { afterBranch } from "../branching/actions";
import { draftOf } from "../composer/drafts";
import { quoted } from "../conversation/names.logic";
import { Toggle } from "../home/OptionFields";
import { isComposing } from "../lib/keys";
import { grouped } from "../lib/text.logic";
import { jumpTo } from "../routes";
import { titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { Callout, Problem, Spinner } from "../ui/Notices";
import { tell } from "../ui/Toasts";
import { AdvancedFields, LaunchFields, type FieldsProps } from "./Fields";
import {
  firstChoices,
  focusLength,
  launchOf,
  MAX_FOCUS,
  optionsOf,
  takesFocus,
  type Choices,
  type Way,
} from "./handoff.logic";
import { Help } from "./Help";

const WAYS = [
  {
    way: "summary",
    icon: FileText,
    name: "Fresh summary",
    detail: "A clean context that knows what happened",
  },
  {
    way: "handoff",
    icon: Forward,
    name: "Agent handoff",
    detail: "A document with decisions, dead ends and next steps",
  },
  { way: "exact", icon: Copy, name: "Exact copy", detail: "The whole history, word for word" },
] as const;

interface Props {
  row: Conversation;
  /** What followed `/handoff`. */
  focus?: string;
  onClose: () => void;
}

export function HandoffDialog({ row, focus, onClose }: Props) {
  const [choices, setChoices] = useState(() => firstChoices(focus));
  const [helping, setHelping] = useState(false);
  const [form, help] = [useId(), useId()];
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => goOn(row, choices),
    onSuccess: onClose,
  });
  const choose = (change: Partial<Choices>) => setChoices({ ...choices, ...change });
  const fields = { row, choices, choose };
  const blocked = isPending || (takesFocus(choices) && focusLength(choices.focus) > MAX_FOCUS);
  return (
    <Modal
      title="Continue in a new conversation"
      description={`${quoted(titleOf(row))} stays as it is.`}
      busy={isPending}
      onClose={onClose}
      cancellable
      actions={
        <>
          <button
            type="button"
            className="button quiet continue-ask"
            aria-expanded={helping}
            aria-controls={helping ? help : undefined}
            onClick={() => setHelping(!helping)}
          >
            <CircleHelp />
            Help
          </button>
          <button type="submit" form={form} className="button primary" disabled={blocked}>
            {isPending && <Spinner />}
            Continue
          </button>
        </>
      }
    >
      {error && (
        <div ref={reveal}>
          <Problem error={error} />
        </div>
      )}
      <form
        id={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!blocked) mutate();
        }}
      >
        <Ways {...fields} />
        {takesFocus(choices) && <Focus {...fields} />}
        <LaunchFields {...fields} />
        {!row.local && (
          <Callout>
            It runs on this machine, with the code from {row.machine}. If the checkout here has work
            of its own, that code goes into a new worktree.
          </Callout>
        )}
        <AdvancedFields {...fields} />
      </form>
      {helping && <Help id={help} />}
    </Modal>
  );
}

function Ways({ choices, choose }: FieldsProps) {
  return (
    <div className="card start-context continue-ways">
      <RadioGroup
        aria-label="Begin with"
        value={choices.way}
        onValueChange={(way: Way) => choose({ way })}
      >
        {WAYS.map(({ way, icon: Icon, name, detail }) => (
          <Radio.Root key={way} value={way} className="entry" aria-label={name}>
            <Icon />
            <span className="grow">
              {name}
              <span className="aside wrap second-line">{detail}</span>
            </span>
            {way === "summary" && <span className="chip">Recommended</span>}
          </Radio.Root>
        ))}
      </RadioGroup>
      {choices.way === "summary" && (
        <Toggle
          name="Fast summary"
          detail="Lists prompts, changed files and tools, with no model"
          checked={choices.fast}
          onChange={(fast) => choose({ fast })}
        />
      )}
    </div>
  );
}

function Focus({ choices: { focus }, choose }: FieldsProps) {
  const length = focusLength(focus);
  return (
    <div className="labelled">
      <span className="with-source">
        Focus
        {length > MAX_FOCUS * 0.9 && (
          <output className={length > MAX_FOCUS ? "chip danger" : "aside"}>
            {grouped(length)} of {grouped(MAX_FOCUS)} characters
          </output>
        )}
      </span>
      <textarea
        className="field"
        rows={2}
        aria-label="Focus"
        aria-invalid={length > MAX_FOCUS}
        placeholder="Optional: what the author should concentrate on"
        value={focus}
        onChange={({ target }) => choose({ focus: target.value })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || isComposing(event.nativeEvent)) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
    </div>
  );
}

async function goOn({ id }: Conversation, choices: Choices): Promise<void> {
  if (choices.way === "exact")
    return afterBranch(await call({ type: "branch", id, branching: launchOf(choices) }));
  await fetchRows(async () => {
    const successor = await call({ type: "handoff", id, options: optionsOf(choices) });
    if (successor.notes.length > 0) tell(successor.notes.join(" "));
    draftOf(successor.id).focus();
    jumpTo(successor.id, {});
    return [successor];
  });
}

function reveal(problem: HTMLElement | null): void {
  problem?.scrollIntoView({ block: "nearest" });
}
