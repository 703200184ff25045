// A conversation's Terminal view, and the switch that leads to it.

import { MessageSquare, ScrollText, SquareTerminal } from "lucide-react";
import type { Conversation } from "../api/types";
import { ApiError } from "../api/client";
import { useCommand } from "../commands/commands";
import { useStore } from "../lib/store";
import { agentNames } from "../lib/text.logic";
import { Empty, Loading, Sentence } from "../ui/Notices";
import { Segmented } from "../ui/Segmented";
import { Screen } from "./Screen";
import { closeTerminal, terminals } from "./terminals";
import { showPane, showTimeline, useTerminalView, type View } from "./views";

const VIEWS = [
  { value: "timeline", label: "Conversation", icon: MessageSquare },
  { value: "terminal", label: "Terminal", icon: SquareTerminal },
] as const;

const PANES = [
  { value: "agent", label: "Native CLI" },
  { value: "log", label: "Runtime log" },
] as const;

const names = { agent: "native CLI", log: "runtime log" };

/** Conversation or Terminal. */
export function ViewToggle({ id }: { id: string }) {
  const inTerminal = useTerminalView(id) !== undefined;
  const flip = () => (inTerminal ? showTimeline(id) : showPane(id, "agent"));
  useCommand({ id: "terminal.view", run: flip });
  useCommand({ id: "terminal.log", run: () => showPane(id, "log") });
  return (
    <div className="view-toggle">
      <Segmented
        label="View"
        value={inTerminal ? "terminal" : "timeline"}
        options={VIEWS}
        onChange={flip}
      />
    </div>
  );
}

/** The agent's own CLI, or the runtime log. */
export function Panes({ conversation, view }: { conversation: Conversation; view: View }) {
  const { id } = conversation;
  const { pane } = view;
  const terminal = useStore(terminals, (all) =>
    all?.find((one) => one.conversation === id && one.kind === pane),
  );
  return (
    <section className="panes" aria-label="Terminal">
      <header className="terminal-bar">
        <Segmented label="Pane" value={pane} options={PANES} onChange={(to) => showPane(id, to)} />
        <span className="grow" />
        {terminal && pane === "log" && (
          <span className="aside truncate">The agent's standard error, since pan started</span>
        )}
        {terminal && pane === "agent" && (
          <button type="button" className="button" onClick={() => closeTerminal(terminal)}>
            Close native CLI
          </button>
        )}
      </header>
      {terminal ? (
        <Screen terminal={terminal} focused />
      ) : (
        <Absent conversation={conversation} view={view} />
      )}
    </section>
  );
}

function Absent({ conversation, view }: { conversation: Conversation; view: View }) {
  const { pane, opening, refusal } = view;
  const name = names[pane];
  if (opening) return <Loading label={`Opening the ${name}…`} />;
  const hint = refusal instanceof ApiError && refusal.hint;
  return (
    <Empty
      icon={pane === "agent" ? SquareTerminal : ScrollText}
      title={`The ${name} is ${refusal ? "not available" : "closed"}`}
    >
      {refusal ? (
        <p role="alert">
          <Sentence text={hint ? `${refusal.message} ${hint}` : refusal.message} />
        </p>
      ) : (
        pane === "agent" && (
          <p>It is {agentNames[conversation.harness]}'s own interface, on this same session.</p>
        )
      )}
      <button type="button" className="button" onClick={() => showPane(conversation.id, pane)}>
        {refusal ? "Try again" : `Open ${name}`}
      </button>
    </Empty>
  );
}
