// What is going on in a conversation of this machine's, and what can be done about it.

import { useMutation } from "@tanstack/react-query";
import { Layers, RotateCw, SquareTerminal, X } from "lucide-react";
import { call } from "../api/client";
import { useLive } from "../api/live";
import type { Conversation } from "../api/types";
import { useStore } from "../lib/store";
import { clean, count } from "../lib/text.logic";
import { StateMark } from "../ui/Marks";
import { Sentence, Spinner } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { isBusy, runningCommands } from "./sending";
import { StopButton } from "./StopButton";

/** One line that is always there, so that nothing moves when a turn begins. */
export function Strip({ conversation }: { conversation: Conversation }) {
  const { id, holder } = conversation;
  const { note, background = 0 } =
    useLive(id, (l) => ({ note: l.note, background: l.background })) ?? {};
  const command = useStore(runningCommands, (all) => all.findLast((run) => run.id === id));
  const busy = isBusy(conversation);
  const stopped = !holder && !busy;
  const remark = note ?? (stopped && "The next message starts the agent.");
  return (
    <div className="strip">
      <output className="grow">
        <StateMark row={conversation} named />
        {command && (
          <span className="strip-part">
            <Spinner />
            <code className="truncate">{clean(command.line)}</code>
          </span>
        )}
        {holder === "terminal" && (
          <span className="strip-part">
            <SquareTerminal />
            <span className="truncate">Open in its terminal</span>
          </span>
        )}
        {background > 0 && (
          <span className="strip-part">
            <Layers />
            <span className="truncate">{count(background, "background task")}</span>
          </span>
        )}
        {remark && (
          <span className="truncate" title={clean(remark)}>
            <Sentence text={remark} />
          </span>
        )}
      </output>
      {command && (
        <button
          type="button"
          className="button"
          onClick={() => call({ type: "cancel_shell", id }).catch(report)}
        >
          <X />
          Cancel command
        </button>
      )}
      {(busy || background > 0) && holder !== "outside" && <StopButton id={id} />}
      {(stopped || (conversation.trouble && holder === "pan" && !busy)) && <Restart id={id} />}
    </div>
  );
}

function Restart({ id }: { id: string }) {
  const { mutate, isPending } = useMutation({
    mutationFn: () => call({ type: "restart", id }),
    onError: report,
  });
  return (
    <button type="button" className="button" disabled={isPending} onClick={() => mutate()}>
      <RotateCw />
      Restart
    </button>
  );
}
