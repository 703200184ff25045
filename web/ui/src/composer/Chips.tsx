// The chips that say, and change, what the next turn will use.

import {
  Brain,
  FilePen,
  Gauge,
  ListTodo,
  ShieldCheck,
  ShieldOff,
  type LucideIcon,
} from "lucide-react";
import { useState, type ReactNode } from "react";
import { useInstances } from "../api/queries";
import type { Instance, Mode, Setting, Tuning } from "../api/types";
import { troubleNames } from "../lib/state.logic";
import { agentNames, clean } from "../lib/text.logic";
import { AgentIcon } from "../ui/Marks";
import { Menu, MenuChoice, MenuLabel } from "../ui/Menu";
import { ModelChoices, ModelPicker } from "./Models";
import type { Offered } from "./offers";
import { effortName, instanceName, modes, origin, type Resolved } from "./setup.logic";

const modeIcons: Record<Mode, LucideIcon> = {
  ask: ShieldCheck,
  edits: FilePen,
  plan: ListTodo,
  full: ShieldOff,
};

interface Props {
  setup: Resolved;
  offered: Offered;
  /** What picking an instance would do, if that is more than it seems, and whether it cannot be done now. */
  caveat?: (instance: Instance) => { detail: string; disabled?: boolean } | undefined;
  onAgent: (instance: Instance) => void;
  onTune: (tuning: Tuning) => void;
  /** More chips. */
  children?: ReactNode;
}

export function Chips({ setup, offered, caveat, onAgent, onTune, children }: Props) {
  const instances = useInstances().data ?? [];
  const instance = instances.find(({ name }) => name === setup.agent);
  const { model, listed, effort, thinking, mode } = setup;
  const [searching, setSearching] = useState(false);
  const models = { offered, current: model?.value, onPick: (id: string) => onTune({ model: id }) };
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
            {...(other.trouble
              ? { disabled: true, detail: troubleNames[other.trouble.cause] }
              : caveat?.(other))}
            onClick={() => other === instance || onAgent(other)}
          >
            {instanceName(other)}
          </MenuChoice>
        ))}
      </Chip>
      <Chip name="Model" value={listed?.name ?? model?.value ?? "Default model"} setting={model}>
        <ModelChoices {...models} onMore={() => setSearching(true)} />
      </Chip>
      {searching && <ModelPicker {...models} onClose={() => setSearching(false)} />}
      {(listed ? listed.efforts.length > 0 : effort) && (
        <Chip
          name="Effort"
          icon={<Gauge />}
          value={effort ? effortName(effort.value) : "Default effort"}
          setting={effort}
          sourced
        >
          {(listed?.efforts ?? [effort?.value ?? ""]).map((level) => (
            <MenuChoice
              key={level}
              chosen={level === effort?.value}
              onClick={() => onTune({ effort: level })}
            >
              {effortName(level)}
            </MenuChoice>
          ))}
        </Chip>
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

interface ChipProps {
  name: string;
  icon?: ReactNode;
  value: string;
  setting?: Setting<unknown> | null;
  /** Its source shows even if that is the default or the user's own choice. */
  sourced?: boolean;
  children: ReactNode;
}

function Chip({ name, icon, value, setting, sourced, children }: ChipProps) {
  const label = [clean(value), setting && origin(setting)].filter(Boolean).join(" · ");
  const telling = setting && (sourced || setting.applying || setting.source === "terminal");
  const trigger = (
    <button
      type="button"
      className="pick"
      data-name={name}
      aria-label={`${name}: ${label}`}
      title={`${name}: ${label}`}
    >
      {icon}
      <span className="truncate">{clean(value)}</span>
      {telling && (
        <span className="muted" data-applying={setting.applying}>
          · {origin(setting)}
        </span>
      )}
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuLabel>{[name, setting && origin(setting)].filter(Boolean).join(" · ")}</MenuLabel>
      {children}
    </Menu>
  );
}
