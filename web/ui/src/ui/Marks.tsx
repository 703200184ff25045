// The small signs that describe a conversation wherever it appears.

import {
  Asterisk,
  Braces,
  EyeOff,
  GitFork,
  Pi,
  SquareTerminal,
  type LucideIcon,
} from "lucide-react";
import type { Conversation, Harness, State } from "../api/types";
import { agentNames, clean } from "../lib/text.logic";

const agentIcons: Record<Harness, LucideIcon> = {
  "claude-code": Asterisk,
  codex: SquareTerminal,
  pi: Pi,
  opencode: Braces,
};

export const stateNames: Record<State, string> = {
  running: "Working",
  idle: "Open",
  stopped: "Stopped",
};

/** A conversation's title, never blank. */
export function titleOf({ title }: { title: string }): string {
  return clean(title).trim() || "Untitled";
}

export function AgentIcon({ harness }: { harness: Harness }) {
  return (
    <Sign icon={agentIcons[harness]} label={agentNames[harness]} className={`agent ${harness}`} />
  );
}

/** Nothing for a stopped conversation, as most are. */
export function StateDot({ state }: { state: State }) {
  if (state === "stopped") return null;
  return (
    <span className={`dot ${state}`} title={stateNames[state]}>
      <span className="unseen">{stateNames[state]}</span>
    </span>
  );
}

export function MachineChip({ machine }: { machine: string }) {
  return <span className="chip machine">from {machine}</span>;
}

/** Whatever sets a row apart: a fork, kept here, another machine's, at work. */
export function Marks({ conversation }: { conversation: Conversation }) {
  return (
    <>
      {conversation.parent && <Sign icon={GitFork} label="Fork" />}
      {conversation.excluded && <KeptHere />}
      {!conversation.local && <MachineChip machine={conversation.machine} />}
      <StateDot state={conversation.state} />
    </>
  );
}

export function KeptHere() {
  return <Sign icon={EyeOff} label="Kept on this machine" />;
}

function Sign({
  icon: Icon,
  label,
  className = "",
}: {
  icon: LucideIcon;
  label: string;
  className?: string;
}) {
  return (
    <span className={`sign ${className}`} title={label}>
      <Icon />
      <span className="unseen">{label}</span>
    </span>
  );
}
