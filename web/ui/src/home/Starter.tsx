// The composer that begins a conversation. Nothing is created until it sends.

import { MessagesSquare, SquareTerminal } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { Message, RunChange } from "../api/types";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { messageOf } from "../composer/bytes";
import { Chips } from "../composer/Chips";
import { Composer, readyToSend, useBlank } from "../composer/Composer";
import { draftOf } from "../composer/drafts";
import { record } from "../composer/history";
import { intent, talkFirst } from "../composer/input.logic";
import { SendButton } from "../composer/SendButton";
import { runShell } from "../composer/sending";
import { instanceName } from "../composer/setup.logic";
import { TroubleBanner } from "../composer/Trouble";
import { useStore } from "../lib/store";
import { MachineChoice } from "../remote/MachinePicker";
import { OnMachine, useMachine } from "../remote/machine";
import { jumpTo } from "../routes";
import { openShell } from "../terminal/shells";
import { Problem, Spinner } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { carryOut } from "../unattended/orders";
import { RunChip } from "../unattended/RunChip";
import { RunTarget } from "../worktrees/RunTarget";
import { begin, lastFolderOn, useChoices } from "./choices";
import { FolderChip } from "./FolderChip";

const draft = draftOf("new");

const UNMADE = "The worktree is made with the first message. Send one, or choose Local.";

export function Starter() {
  const [machine, setMachine] = useState<string>();
  return (
    <OnMachine value={machine}>
      <StarterOn onMachine={setMachine} />
    </OnMachine>
  );
}

function StarterOn({ onMachine }: { onMachine: (machine: string | undefined) => void }) {
  const machine = useMachine();
  const lastFolder = lastFolderOn(machine);
  const folder = useStore(lastFolder);
  const [engaged, setEngaged] = useState(false);
  const [starting, setStarting] = useState(false);
  const choices = useChoices(folder, engaged);
  const { setup, instance, offered } = choices;
  const { target } = choices.aim;
  const isCut = target.is === "new_worktree" || target.is === "pull_request";
  const here = useRef(true);
  useCommand({ id: "composer.focus", run: () => draft.focus() });
  useEffect(() => {
    // On a touch screen the keyboard would cover the page.
    if (matchMedia("(pointer: coarse)").matches === false) draft.focus();
    return () => void (here.current = false);
  }, []);

  const create = (message?: Message) => begin({ ...choices.beginning, message }, machine);
  const startRun = async (change: RunChange) => {
    setStarting(true);
    const { id } = await create().finally(() => setStarting(false));
    // The conversation exists by now, so a run that is refused leaves its words there.
    await carryOut(id, { to: "run", change }).then(() => draft.edit({ text: "" }), report);
    draft.moveTo(draftOf(id));
    if (here.current) jumpTo(id, {});
  };
  const ask = async (worded = (text: string) => text) => {
    if (starting || !readyToSend(draft, setup?.listed)) return;
    const meant = intent(draft.contents.get().text);
    if (meant.is === "mistake") throw new Error(meant.why);
    if (meant.is === "order" && meant.order.to === "run" && meant.order.change.is === "start")
      return startRun(meant.order.change);
    if (meant.is !== "message" && meant.is !== "shell")
      throw new Error(
        `\`${draft.contents.get().text.split(/\s/, 1)[0]}\` works once the conversation has begun.`,
      );
    if (meant.is === "shell" && isCut) throw new Error(UNMADE);
    record(draft);
    setStarting(true);
    const creating =
      meant.is === "shell"
        ? create()
        : draft.send(async ({ files }) =>
            create(await messageOf({ text: worded(meant.text), files })),
          );
    const { id } = await creating.finally(() => setStarting(false));
    if (meant.is === "shell") {
      draft.edit({ text: "" });
      void runShell(id, meant);
    }
    // Whatever was typed meanwhile is the start of the next message.
    draft.moveTo(draftOf(id));
    if (here.current) jumpTo(id, {});
  };
  const run = async () => {
    const command = draft.contents.get().text.replace(/^!!?/, "").trim();
    if (!command) return;
    if (isCut) throw new Error(UNMADE);
    const cwd = target.is === "worktree" ? target.name : folder || undefined;
    record(draft);
    draft.edit({ text: "" });
    if (!(await openShell({ cwd, command, machine })))
      draft.restore([{ text: command, attachments: [] }]);
  };
  const send = (other: boolean) => (other ? run() : ask()).catch(report);

  return (
    <div className="starter">
      <Composer
        draft={draft}
        placeholder={`Ask ${instance ? instanceName(instance) : "an agent"}, / for commands, @ to mention`}
        audience={{
          cwd: folder || undefined,
          agent: setup?.agent,
          commands: offered.offer?.commands,
        }}
        model={setup?.listed}
        onEnter={send}
        onEngage={() => setEngaged(true)}
        chips={
          setup && (
            <Chips
              setup={setup}
              cwd={choices.cwd}
              onAgent={({ name }, model) => choices.pickAgent(name, model)}
              onTune={choices.tune}
            >
              <RunChip draft={draft} onChange={startRun} />
            </Chips>
          )
        }
        actions={<SendButton draft={draft} label="Send" tip="Ask the agent" onSend={send} />}
      />
      <div className="starter-bar">
        <div className="whereto">
          <MachineChoice onPick={onMachine} />
          <FolderChip
            folder={folder}
            onPick={(picked) => {
              lastFolder.set(picked);
              draft.focus();
            }}
          />
          <RunTarget aim={choices.aim} />
        </div>
        {starting ? (
          <output className="pick">
            <Spinner />
            {isCut ? "Preparing worktree…" : "Starting agent…"}
          </output>
        ) : (
          <OtherWays onTalk={() => ask(talkFirst).catch(report)} onRun={() => send(true)} />
        )}
      </div>
      {choices.error && <Problem error={choices.error} retry={choices.retry} />}
      <TroubleBanner trouble={instance?.trouble ?? null} />
    </div>
  );
}

function OtherWays({ onTalk, onRun }: { onTalk: () => void; onRun: () => void }) {
  const blank = useBlank(draft);
  return (
    <div className="other-ways">
      <button
        type="button"
        className="pick"
        title="The agent asks questions, and changes nothing until you say so"
        disabled={blank}
        onClick={onTalk}
      >
        <MessagesSquare />
        Talk it through first
      </button>
      <button type="button" className="pick" disabled={blank} onClick={onRun}>
        <SquareTerminal />
        Run in terminal
        <Keys keys="Mod+Enter" />
      </button>
    </div>
  );
}
