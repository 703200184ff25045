import { ArrowDownToLine } from "lucide-react";
import type { Conversation } from "../api/types";
import { agentNames, clean, count, size } from "../lib/text.logic";
import { Age } from "../ui/Age";
import { Command } from "../ui/Copy";
import { AgentIcon, StateMark } from "../ui/Marks";
import { Tip } from "../ui/Tip";

interface Props {
  conversation: Conversation;
  onContinue: () => void;
}

/** Stands in for the composer of another machine's conversation. */
export function Footer({ conversation, onContinue }: Props) {
  const { id, harness, machine } = conversation;
  return (
    <footer className="card read-only">
      <div className="whose">
        <AgentIcon harness={harness} />
        <div className="grow">
          <p className="truncate">Read-only copy from {clean(machine)}</p>
          <p className="aside truncate">
            {agentNames[harness]} · {count(conversation.turns, "turn")} · {size(conversation.bytes)}{" "}
            · <Age at={conversation.updated_at} long />
          </p>
        </div>
      </div>
      <StateMark row={conversation} named />
      <Command line={`pan vault resume ${id}`} />
      <Tip label="Take it over on this machine" command="conversation.continue">
        <button type="button" className="button primary" onClick={onContinue}>
          <ArrowDownToLine />
          Continue here
        </button>
      </Tip>
    </footer>
  );
}
