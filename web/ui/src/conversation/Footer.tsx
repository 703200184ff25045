import { ArrowDownToLine } from "lucide-react";
import { useState } from "react";
import type { Conversation } from "../api/types";
import { useShortcut } from "../lib/keys";
import { agentNames, count, size } from "../lib/text.logic";
import { Age } from "../ui/Age";
import { AgentIcon, stateNames } from "../ui/Marks";
import { ContinueDialog } from "./ContinueDialog";

/** Whose the conversation is, what its agent is doing, and Continue here. */
export function Footer({ conversation }: { conversation: Conversation }) {
  const { harness, state, local, machine } = conversation;
  const [continuing, setContinuing] = useState(false);
  useShortcut("c", () => setContinuing(true));
  return (
    <footer className="conversation-footer">
      <div className="card">
        <AgentIcon harness={harness} />
        <div className="grow">
          <p className="truncate">{local ? "On this machine" : `Read-only copy from ${machine}`}</p>
          <p className="aside truncate">
            {agentNames[harness]} · {count(conversation.prompts, "prompt")} ·{" "}
            {size(conversation.bytes)} · <Age at={conversation.updated_at} long />
          </p>
        </div>
        <output className="state">
          {state !== "stopped" && <span className={`dot ${state}`} />}
          {state !== "stopped" && stateNames[state]}
        </output>
        <button
          type="button"
          className={local ? "button" : "button primary"}
          onClick={() => setContinuing(true)}
        >
          <ArrowDownToLine />
          Continue here
        </button>
      </div>
      {continuing && (
        <ContinueDialog conversation={conversation} onClose={() => setContinuing(false)} />
      )}
    </footer>
  );
}
