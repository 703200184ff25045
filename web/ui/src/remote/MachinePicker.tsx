// Choosing the machine that a conversation runs on.

import { ChevronDown, Monitor } from "lucide-react";
import { status } from "../api/queries";
import { useStore } from "../lib/store";
import { Menu, MenuChoice } from "../ui/Menu";
import { Select } from "../ui/Select";
import { useMachine } from "./machine";
import { obstacle, workers } from "./remote.logic";

interface Props {
  onPick: (machine: string | undefined) => void;
}

/** Beside the composer. Like the field, it is not there while this machine is the only one. */
export function MachineChoice({ onPick }: Props) {
  const [machine, choices] = [useMachine(), useMachines()];
  if (choices.length < 2) return null;
  const name = machine ?? choices[0]?.name;
  return (
    <Menu
      trigger={
        <button type="button" className="pick" aria-label={`Machine: ${name}`}>
          <Monitor />
          <span className="truncate">{name}</span>
          <ChevronDown />
        </button>
      }
    >
      {choices.map((choice) => (
        <MenuChoice
          key={choice.id}
          chosen={choice.value === machine}
          disabled={choice.obstacle !== undefined}
          detail={choice.value ? choice.obstacle : "This machine"}
          onClick={() => onPick(choice.value)}
        >
          {choice.name}
        </MenuChoice>
      ))}
    </Menu>
  );
}

/** In a dialog; `without` is the name of one that is not offered. */
export function MachineField({ onPick, without }: Props & { without?: string }) {
  const [machine, choices] = [useMachine(), useMachines()];
  if (choices.length < 2) return null;
  const options = choices
    .filter(({ name }) => name !== without)
    .map(({ name, value, obstacle: why }) => ({
      value: value ?? "",
      label: value && !why ? name : `${name} (${why ?? "this machine"})`,
      disabled: why !== undefined,
    }));
  return (
    <div className="labelled">
      Machine
      <Select
        label="Machine"
        value={machine ?? ""}
        options={options}
        onChange={(value) => onPick(value || undefined)}
      />
    </div>
  );
}

function useMachines(): { id: string; name: string; value?: string; obstacle?: string }[] {
  const node = useStore(status);
  if (!node) return [];
  const others = workers(node.peers).map((peer) => {
    const { id, name } = peer;
    return { id, name, value: name, obstacle: obstacle(peer) };
  });
  return [{ id: node.id, name: node.machine }, ...others];
}
