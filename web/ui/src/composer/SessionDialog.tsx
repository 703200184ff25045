import { useLive } from "../api/live";
import type { Conversation } from "../api/types";
import { agentNames, clean, count, grouped, size } from "../lib/text.logic";
import { Command } from "../ui/Copy";
import { titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { modes } from "./setup.logic";

/** What `/session` shows. */
export function SessionDialog({ row, onClose }: { row: Conversation; onClose: () => void }) {
  const { setup, usage } = useLive(row.id, (l) => ({ setup: l.setup, usage: l.usage })) ?? {};
  const facts = {
    Conversation: row.id,
    "Agent's session": row.session_id,
    Agent: agentNames[row.harness],
    Model: setup?.model?.value,
    Effort: setup?.effort?.value,
    Mode: setup && modes[setup.mode.value].name,
    Folder: row.cwd,
    Transcript: `${count(row.turns, "turn")}, ${size(row.bytes)}`,
    Tokens: usage && `${grouped(usage.input)} in, ${grouped(usage.output)} out`,
    Context: usage?.context && [usage.context, usage.window ?? []].flat().map(grouped).join(" of "),
    Cost: usage?.cost && `$${usage.cost.toFixed(usage.cost < 0.1 ? 4 : 2)}`,
  };
  return (
    <Modal
      title="Session"
      description={<span className="clamp">{titleOf(row)}</span>}
      onClose={onClose}
      actions={
        <button type="button" className="button" onClick={onClose}>
          Done
        </button>
      }
    >
      <dl className="facts">
        {Object.entries(facts).flatMap(([name, value]) =>
          value
            ? [<dt key={name}>{name}</dt>, <dd key={`${name} is`}>{clean(String(value))}</dd>]
            : [],
        )}
      </dl>
      <Command line={`pan conv attach ${row.id}`} />
    </Modal>
  );
}
