// The options dialog's fields that depend on the agent.

import { ChevronRight } from "lucide-react";
import type { ComponentProps } from "react";
import { useInstances } from "../api/queries";
import type { ContextChange, Mode, Setting, Skill } from "../api/types";
import { effortName, instanceName, modes, priceTag } from "../composer/setup.logic";
import { troubleNames } from "../lib/state.logic";
import { clean, count } from "../lib/text.logic";
import { Problem } from "../ui/Notices";
import { Segmented } from "../ui/Segmented";
import { Select } from "../ui/Select";
import { Switch } from "../ui/Switch";
import type { Choices } from "./choices";

/** Agent, model, effort and mode. */
export function TuningFields({ choices }: { choices: Choices }) {
  const { setup, offered, tune } = choices;
  const instances = useInstances().data ?? [];
  const { model, effort, listed, mode } = setup ?? {};
  const waiting = !offered.offer && !offered.error;
  return (
    <>
      <Choice
        name="Agent"
        value={setup?.agent}
        options={instances.map(({ trouble, ...instance }) => ({
          value: instance.name,
          label: instanceName(instance) + (trouble ? ` (${troubleNames[trouble.cause]})` : ""),
          disabled: trouble !== null,
        }))}
        onChange={choices.pickAgent}
      />
      <Choice
        name="Model"
        setting={model}
        value={model?.value}
        unset={waiting ? "Asking the agent…" : "The agent's default"}
        options={(offered.offer?.models ?? []).map(({ id, name, price }) => ({
          value: id,
          label: clean(name) + (price ? ` · ${priceTag(price)}` : ""),
        }))}
        onChange={(value) => tune({ model: value })}
      />
      <Choice
        name="Effort"
        setting={effort}
        value={effort?.value}
        unset={listed?.efforts.length === 0 ? "This model has none" : "The model's default"}
        options={(listed?.efforts ?? []).map((value) => ({ value, label: effortName(value) }))}
        onChange={(value) => tune({ effort: value })}
      />
      <Choice
        name="Mode"
        setting={mode}
        value={mode?.value}
        options={Object.entries(modes).map(([value, { name }]) => ({ value, label: name }))}
        onChange={(value) => tune({ mode: value as Mode })}
      />
    </>
  );
}

interface ChoiceProps extends Pick<ComponentProps<typeof Select<string>>, "options" | "onChange"> {
  name: string;
  value?: string;
  setting?: Setting<unknown> | null;
  /** What it says without a value. */
  unset?: string;
}

function Choice({ name, value = "", setting, unset = "", options, onChange }: ChoiceProps) {
  const listed = options.some((option) => option.value === value);
  return (
    <div className="labelled">
      <span className="with-source">
        {name}
        {setting && <span className="aside">{setting.source}</span>}
      </span>
      <Select
        label={name}
        value={value}
        disabled={options.length === 0}
        options={listed ? options : [{ value, label: value || unset, disabled: true }, ...options]}
        onChange={onChange}
      />
    </div>
  );
}

interface ContextProps {
  choices: Choices;
  change: ContextChange;
  onChange: (change: ContextChange) => void;
}

/** What the agent is started with: pan's context, its own memory files, and its skills. */
export function ContextFields({
  choices: { setup, instance, offered },
  change,
  onChange,
}: ContextProps) {
  const { skip_memory: canSkip, skills: canChoose } = instance?.abilities ?? {};
  const skills = (canChoose && offered.offer?.skills) || [];
  const chosen = { ...setup?.context.skills, ...change.skills };
  const set = skills.filter(({ name }) => typeof chosen[name] === "boolean").length;
  return (
    <div className="card start-context">
      <Toggle
        name="No context"
        detail="Leaves out pan's briefing and your rules"
        checked={change.no_context ?? setup?.context.no_context ?? false}
        onChange={(no_context) => onChange({ ...change, no_context })}
      />
      <Toggle
        name="Skip CLAUDE.md"
        detail={
          canSkip === false
            ? "This agent always reads them"
            : "Leaves out CLAUDE.md, AGENTS.md and the agent's memory"
        }
        disabled={!canSkip}
        checked={(canSkip && (change.skip_memory ?? setup?.context.skip_memory)) ?? false}
        onChange={(skip_memory) => onChange({ ...change, skip_memory })}
      />
      <details>
        <summary className="entry">
          <span className="grow">Skills</span>
          <span className="aside">
            {count(skills.length, "skill")}
            {set > 0 && `, ${set} set`}
          </span>
          <ChevronRight className="chevron" />
        </summary>
        {offered.error && <Problem error={offered.error} retry={offered.retry} />}
        {skills.length === 0 && !offered.error && (
          <p className="entry muted">
            {canChoose ? "The agent has found none here." : "This agent takes no choice of skills."}
          </p>
        )}
        {skills.map((skill) => (
          <SkillChoice
            key={skill.name}
            skill={skill}
            chosen={chosen[skill.name]}
            onChange={(to) =>
              onChange({ ...change, skills: { ...change.skills, [skill.name]: to } })
            }
          />
        ))}
      </details>
    </div>
  );
}

type ToggleProps = Omit<ComponentProps<typeof Switch>, "label"> & { name: string; detail: string };

export function Toggle({ name, detail, ...rest }: ToggleProps) {
  return (
    <div className="entry">
      <span className="grow">
        {name}
        <span className="aside wrap second-line">{detail}</span>
      </span>
      <Switch label={name} {...rest} />
    </div>
  );
}

interface SkillProps {
  skill: Skill;
  chosen?: boolean | null;
  onChange: (chosen: boolean | null) => void;
}

function SkillChoice({ skill, chosen, onChange }: SkillProps) {
  return (
    <div className="entry">
      <span className="grow truncate" title={clean(skill.description)}>
        {clean(skill.name)}
      </span>
      <Segmented
        label={skill.name}
        value={chosen === true ? "on" : chosen === false ? "off" : "inherit"}
        options={[
          { value: "inherit", label: `Inherit (${skill.enabled ? "on" : "off"})` },
          { value: "on", label: "On" },
          { value: "off", label: "Off" },
        ]}
        onChange={(value) => onChange(value === "inherit" ? null : value === "on")}
      />
    </div>
  );
}
