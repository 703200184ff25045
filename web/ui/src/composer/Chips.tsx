// The chips that say, and change, what the next turn will use.

import { Brain, FilePen, ListTodo, ShieldCheck, ShieldOff, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useInstances } from "../api/queries";
import type { Instance, Mode, Tuning } from "../api/types";
import { agentNames } from "../lib/text.logic";
import { AgentIcon } from "../ui/Marks";
import { MenuChoice } from "../ui/Menu";
import { Chip } from "./Chip";
import { EffortChip } from "./Effort";
import { ModelChip } from "./Models";
import { caveatOf, instanceName, modes, type Caveats, type Resolved } from "./setup.logic";

const modeIcons: Record<Mode, LucideIcon> = {
  ask: ShieldCheck,
  edits: FilePen,
  plan: ListTodo,
  full: ShieldOff,
};

interface Props {
  setup: Resolved;
  cwd: string | null;
  caveat?: Caveats;
  /** With a model if that was what the user picked. */
  onAgent: (instance: Instance, model?: string) => void;
  onTune: (tuning: Tuning) => void;
  /** More chips. */
  children?: ReactNode;
}

export function Chips({ setup, cwd, caveat, onAgent, onTune, children }: Props) {
  const instances = useInstances().data ?? [];
  const instance = instances.find(({ name }) => name === setup.agent);
  const { listed, effort, thinking, mode } = setup;
  const ModeIcon = modeIcons[mode.value];
  return (
    <>
      <Chip
        name="Agent"
        icon={instance && <AgentIcon harness={instance.harness} />}
        value={instance ? instanceName(instance) : setup.agent}
      >
        {instances.map((other) => (
          <MenuChoice
            key={other.name}
            chosen={other === instance}
            aside={other.name !== other.harness && agentNames[other.harness]}
            {...caveatOf(other, caveat)}
            onClick={() => other === instance || onAgent(other)}
          >
            {instanceName(other)}
          </MenuChoice>
        ))}
      </Chip>
      <ModelChip
        {...{ setup, cwd, caveat }}
        onPick={(to, model) => (to === instance ? onTune({ model }) : onAgent(to, model))}
      />
      {(listed ? listed.efforts.length > 0 : effort) && (
        <EffortChip {...{ setup, cwd }} onPick={(level) => onTune({ effort: level })} />
      )}
      {instance?.abilities.thinking && thinking && (
        <Chip
          name="Thinking"
          icon={<Brain />}
          value={thinking.value === false ? "No thinking" : "Thinking"}
          setting={thinking}
        >
          {[true, false].map((on) => (
            <MenuChoice
              key={String(on)}
              chosen={on === thinking.value}
              onClick={() => onTune({ thinking: on })}
            >
              {on ? "On" : "Off"}
            </MenuChoice>
          ))}
        </Chip>
      )}
      <Chip
        name="Mode"
        icon={<ModeIcon className={`mode-${mode.value}`} />}
        value={modes[mode.value].name}
        setting={mode}
      >
        {(Object.keys(modes) as Mode[]).map((other) => (
          <MenuChoice
            key={other}
            icon={modeIcons[other]}
            detail={modes[other].detail}
            chosen={other === mode.value}
            onClick={() => onTune({ mode: other })}
          >
            {modes[other].name}
          </MenuChoice>
        ))}
      </Chip>
      {children}
    </>
  );
}
