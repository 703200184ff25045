// The composer of a conversation on this machine, or on one that it controls.

import { useMutation } from "@tanstack/react-query";
import { useState, type KeyboardEvent } from "react";
import { call } from "../api/client";
import { useLive } from "../api/live";
import { usePreferences } from "../api/preferences";
import { useInstances } from "../api/queries";
import type { Conversation, Instance, Setup, Tuning } from "../api/types";
import { useCommand } from "../commands/commands";
import { dismissArrival } from "../conversation/arrivals";
import { Spinner } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { carryOut } from "../unattended/orders";
import { RunChip } from "../unattended/RunChip";
import { Chips } from "./Chips";
import { Composer, readyToSend } from "./Composer";
import { draftOf } from "./drafts";
import { record } from "./history";
import { intent } from "./input.logic";
import { useOffer } from "./offers";
import { SendButton } from "./SendButton";
import { isBusy, runLocal, runShell, sendDraft } from "./sending";
import { SessionDialog } from "./SessionDialog";
import { instanceName, resolved } from "./setup.logic";
import { switchAgent } from "./switching";

export const HELD_OUTSIDE =
  "Another process has this conversation open, and two writers would damage it. End that one to send from here.";

interface Props {
  conversation: Conversation;
  /** The open question that the composer answers, if it is one's answer box. */
  answers?: number;
  onKey: (event: KeyboardEvent) => void;
}

export function Reply({ conversation: row, answers, onKey }: Props) {
  const { id, cwd, holder } = row;
  const draft = draftOf(id);
  const setup = useLive(id, (live) => live.setup);
  const run = useLive(id, (live) => live.run);
  const instance = useInstances().data?.find(({ name }) => name === setup?.agent);
  const [engaged, setEngaged] = useState(false);
  const [showingSession, setShowingSession] = useState(false);
  const offered = useOffer(setup?.agent, cwd, engaged || holder === "pan");
  const shown = setup && resolved(setup, offered.offer);
  // While a run goes on, Enter always sends a follow-up.
  const enterSteers =
    usePreferences().enter_steers && run?.status !== "running" && run?.status !== "reviewing";
  const outside = holder === "outside";
  const busy = isBusy(row) && !outside;
  useCommand({ id: "composer.focus", run: () => draft.focus() });

  const switching = useMutation({
    mutationFn: ({ to, from, model }: { to: Instance; from: Setup; model?: string }) =>
      switchAgent(row, to, from.mode, model),
    onError: report,
  });
  const tune = (tuning: Tuning) =>
    call({ type: "set", id, agent: null, tuning, context: null }).catch(report);

  const submit = async (steer: boolean) => {
    if (switching.isPending || !readyToSend(draft, shown?.listed)) return;
    const { text } = draft.contents.get();
    const meant = intent(text);
    if (meant.is === "mistake") throw new Error(meant.why);
    if (outside && "text" in meant) throw new Error(HELD_OUTSIDE);
    record(draft);
    dismissArrival(id);
    draft.focus();
    if (meant.is === "message" && answers !== undefined && meant.text) {
      const answer = { is: "text" as const, steps: [[meant.text]] };
      await call({ type: "answer", id, card: answers, answer });
    } else if ("text" in meant) return sendDraft(id, meant.text, steer && meant.is === "message");
    else if (meant.is === "shell") void runShell(id, meant);
    else if (meant.is === "order") await carryOut(id, meant.order);
    else if (meant.is === "session") setShowingSession(true);
    else await runLocal(row, meant.is, meant.rest);
    // These take no attachments, which stay for the next message.
    const now = draft.contents.get().text;
    if (now.startsWith(text)) draft.edit({ text: now.slice(text.length) });
  };
  const send = (other: boolean) => submit(busy && other !== enterSteers).catch(report);

  const name = instance ? instanceName(instance) : "the agent";
  const [usual, unusual] = enterSteers ? ["Steer", "Queue"] : ["Queue", "Steer"];
  const choosing = busy && answers === undefined;
  const idleLabel = answers === undefined ? "Send" : "Answer";
  const cannotSteer = instance?.abilities.steer === false;
  const tip = (label: string) =>
    label === "Steer" && !cannotSteer
      ? "Redirect the turn now"
      : `${label === "Steer" ? `${name} cannot be steered. ` : ""}Send when the turn ends`;
  const placeholder = choosing
    ? `${enterSteers && !cannotSteer ? "Steer" : "Queue a message for"} ${name}…`
    : `Message ${name}, / for commands, @ to mention`;
  return (
    <>
      <Composer
        draft={draft}
        placeholder={answers === undefined ? placeholder : "Type your answer…"}
        audience={{ id, agent: setup?.agent, commands: offered.offer?.commands }}
        model={shown?.listed}
        onKey={onKey}
        onEnter={send}
        onEngage={() => setEngaged(true)}
        chips={
          switching.isPending ? (
            <output className="pick">
              <Spinner />
              Switching to {instanceName(switching.variables.to)}…
            </output>
          ) : (
            shown && (
              <Chips
                setup={shown}
                cwd={cwd}
                caveat={(to) => conversion(row, to)}
                onAgent={(to, model) => switching.mutate({ to, from: shown, model })}
                onTune={tune}
              >
                <RunChip
                  run={run}
                  draft={draft}
                  onChange={(change) => carryOut(id, { to: "run", change })}
                />
              </Chips>
            )
          )
        }
        actions={
          <>
            {choosing && (
              <SendButton draft={draft} label={unusual} tip={tip(unusual)} other onSend={send} />
            )}
            <SendButton
              draft={draft}
              label={choosing ? usual : idleLabel}
              tip={choosing ? tip(usual) : idleLabel}
              disabled={outside}
              onSend={send}
            />
          </>
        }
      />
      {showingSession && <SessionDialog row={row} onClose={() => setShowingSession(false)} />}
    </>
  );
}

function conversion(row: Conversation, to: Instance) {
  if (to.harness === row.harness) return undefined;
  if (isBusy(row)) return { detail: "Once this turn has ended", disabled: true };
  return { detail: row.turns > 0 ? "Goes on in a converted copy" : "Starts a new conversation" };
}
