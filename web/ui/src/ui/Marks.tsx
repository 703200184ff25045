// The small signs that describe a conversation wherever it appears.

import {
  Asterisk,
  Braces,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  EyeOff,
  GitFork,
  Hand,
  LoaderCircle,
  Lock,
  MessageCircleQuestion,
  Pi,
  SquareTerminal,
  type LucideIcon,
} from "lucide-react";
import type { Conversation, Harness, State } from "../api/types";
import { stateLabel } from "../lib/state.logic";
import { agentNames, clean } from "../lib/text.logic";

const agentIcons: Record<Harness, LucideIcon> = {
  "claude-code": Asterisk,
  codex: SquareTerminal,
  pi: Pi,
  opencode: Braces,
};

const stateIcons: Record<State, LucideIcon> = {
  blocked: Hand,
  input: MessageCircleQuestion,
  running: LoaderCircle,
  error: CircleAlert,
  unseen: CircleCheck,
  idle: Circle,
  stopped: CircleDashed,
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

/** The state as an icon; `named` spells it out too. */
export function StateMark({ row, named }: { row: Conversation; named?: boolean }) {
  const [Icon, label] = [stateIcons[row.state], stateLabel(row)];
  return (
    <span className="state-mark" data-state={row.state} title={named ? undefined : label}>
      <Icon />
      <span className={named ? "truncate" : "unseen"}>{label}</span>
    </span>
  );
}

/** The state of a conversation whose agent is about, and otherwise which agent it has. */
export function LeadMark({ row }: { row: Conversation }) {
  return row.state === "stopped" ? <AgentIcon harness={row.harness} /> : <StateMark row={row} />;
}

export function MachineChip({ machine }: { machine: string }) {
  return (
    <span className="chip machine" title={`Read-only copy from ${clean(machine)}`}>
      <span className="from">from </span>
      {clean(machine)}
    </span>
  );
}

/** Whatever sets a row apart: a fork, locked, kept here, another machine's. */
export function Marks({ row, nested }: { row: Conversation; nested?: boolean }) {
  return (
    <>
      {row.parent && !nested && <Sign icon={GitFork} label="Fork" />}
      {row.locked && <Locked />}
      {row.excluded && <KeptHere />}
      {!row.local && <MachineChip machine={row.machine} />}
    </>
  );
}

export function Locked() {
  return <Sign icon={Lock} label="Locked" />;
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
