import { ChevronDown } from "lucide-react";
import { useProjects } from "../api/queries";
import type { Harness, Status } from "../api/types";
import { agentNames, clean, whereabouts } from "../lib/text.logic";
import { Menu, MenuChoice } from "../ui/Menu";
import { periods, type Chosen, type Period } from "./filters.logic";

interface Props {
  node: Status;
  chosen: Chosen;
  onChange: (chosen: Chosen) => void;
}

/** Narrows a search by project, machine, agent and date. */
export function Filters({ node, chosen, onChange }: Props) {
  const projects = useProjects().data ?? [];
  const machines = new Set([node.machine, ...node.peers.map(({ name }) => name)]);
  return (
    <div className="filters">
      <Filter
        name="Project"
        value={chosen.project}
        options={projects.map(({ key, name }) => [key, clean(name), clean(whereabouts(key))])}
        onChange={(project) => onChange({ ...chosen, project })}
      />
      <Filter
        name="Machine"
        value={chosen.machine}
        options={[...machines].map((name) => [name, name])}
        onChange={(machine) => onChange({ ...chosen, machine })}
      />
      <Filter
        name="Agent"
        value={chosen.harness}
        options={Object.entries(agentNames) as [Harness, string][]}
        onChange={(harness) => onChange({ ...chosen, harness })}
      />
      <Filter
        name="Date"
        value={chosen.period}
        options={(Object.keys(periods) as Period[]).map((period) => [period, period])}
        onChange={(period) => onChange({ ...chosen, period })}
      />
    </div>
  );
}

interface FilterProps<T> {
  name: string;
  value: T | undefined;
  options: [value: T, label: string, whereabouts?: string][];
  onChange: (value: T | undefined) => void;
}

function Filter<T extends string>({ name, value, options, onChange }: FilterProps<T>) {
  const current = options.find(([option]) => option === value)?.[1] ?? value;
  const isShared = (label: string) => options.filter(([, other]) => other === label).length > 1;
  const trigger = (
    <button
      type="button"
      className={current ? "chip link" : "chip"}
      aria-label={current ? `${name}: ${current}` : name}
    >
      <span className="truncate">{current ?? name}</span>
      <ChevronDown />
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoice chosen={value === undefined} onClick={() => onChange(undefined)}>
        Any {name.toLowerCase()}
      </MenuChoice>
      {options.map(([option, label, where]) => (
        <MenuChoice
          key={option}
          chosen={option === value}
          detail={isShared(label) && where}
          onClick={() => onChange(option)}
        >
          {label}
        </MenuChoice>
      ))}
    </Menu>
  );
}
