// The Continue dialog's fields for the new conversation and its author.

import { ChevronRight } from "lucide-react";
import { useId } from "react";
import { useLive } from "../api/live";
import { useInstances, useProjects } from "../api/queries";
import type { Conversation } from "../api/types";
import { useOffer } from "../composer/offers";
import { instanceName, priceTag } from "../composer/setup.logic";
import { Toggle } from "../home/OptionFields";
import { useFolders } from "../home/places";
import { troubleNames } from "../lib/state.logic";
import { agentNames, clean } from "../lib/text.logic";
import { Select } from "../ui/Select";
import { hasExternalAuthor, type Choices } from "./handoff.logic";

export interface FieldsProps {
  row: Conversation;
  choices: Choices;
  choose: (change: Partial<Choices>) => void;
}

/** Project, folder and launch model. */
export function LaunchFields({ row, choices, choose }: FieldsProps) {
  const projects = useProjects().data ?? [];
  const [completions, list] = [useFolders(choices.cwd), useId()];
  const own = useOwnAgent(row);
  const isOwn = !choices.agent || choices.agent === own;
  return (
    <>
      <div className="pairs">
        <div className="labelled">
          Project
          <Select
            label="Project"
            value={choices.project}
            options={[
              { value: "", label: "Same as source" },
              ...projects.map(({ key, name }) => ({ value: key, label: clean(name) })),
            ]}
            onChange={(project) => choose({ project })}
          />
        </div>
        <ModelField
          name="Launch model"
          row={row}
          agent={choices.agent || own}
          unset={isOwn ? "Same as source" : "The agent's default"}
          value={choices.model}
          onChange={(model) => choose({ model })}
        />
      </div>
      <label className="labelled">
        Folder
        <input
          className="field"
          list={list}
          placeholder={row.local ? clean(row.cwd ?? "") : "This machine's checkout of the project"}
          spellCheck={false}
          value={choices.cwd}
          onChange={({ target }) => choose({ cwd: target.value })}
        />
      </label>
      <datalist id={list}>
        {completions.map((path) => (
          <option key={path}>{path}</option>
        ))}
      </datalist>
    </>
  );
}

/** The agent, the title, the author and the hold. */
export function AdvancedFields({ row, choices, choose }: FieldsProps) {
  const own = useOwnAgent(row);
  const canWrite = row.local && (row.holder === "pan" || row.holder === "terminal");
  return (
    <details className="continue-advanced">
      <summary>
        <ChevronRight className="chevron" />
        Advanced
      </summary>
      <div className="stack">
        <div className="pairs">
          <AgentField
            name="Agent"
            row={row}
            value={choices.agent}
            onChange={(agent) => choose({ agent, model: "" })}
          />
          <label className="labelled">
            Title
            <input
              className="field"
              placeholder="Automatic"
              value={choices.title}
              onChange={({ target }) => choose({ title: target.value })}
            />
          </label>
        </div>
        {choices.way === "handoff" && (
          <div className="labelled">
            Author
            <Select
              label="Author"
              value={choices.author}
              options={[
                { value: "external", label: "External: reads the transcript" },
                {
                  value: "source",
                  label: `This conversation's agent${canWrite ? "" : " (not running in pan here)"}`,
                  disabled: !canWrite,
                },
              ]}
              onChange={(author) => choose({ author })}
            />
          </div>
        )}
        {hasExternalAuthor(choices) && (
          <div className="pairs">
            <AgentField
              name="Authoring agent"
              row={row}
              value={choices.authorAgent}
              onChange={(authorAgent) => choose({ authorAgent, authorModel: "" })}
            />
            <ModelField
              name="Authoring model"
              row={row}
              agent={choices.authorAgent || own}
              unset="The agent's default"
              value={choices.authorModel}
              onChange={(authorModel) => choose({ authorModel })}
            />
          </div>
        )}
        {choices.way !== "exact" && (
          <div className="card start-context">
            <Toggle
              name="Hold"
              detail="Send nothing until I start it"
              checked={choices.hold}
              onChange={(hold) => choose({ hold })}
            />
          </div>
        )}
      </div>
    </details>
  );
}

/** The source's instance, by its name on this machine. */
function useOwnAgent(row: Conversation): string {
  const agent = useLive(row.id, (live) => live.setup.agent);
  return (row.local && agent) || row.harness;
}

interface ChoiceProps {
  name: string;
  row: Conversation;
  value: string;
  onChange: (value: string) => void;
}

function AgentField({ name, row, value, onChange }: ChoiceProps) {
  const instances = useInstances().data ?? [];
  const options = instances.map(({ trouble, ...instance }) => ({
    value: instance.name,
    label: instanceName(instance) + (trouble ? ` (${troubleNames[trouble.cause]})` : ""),
    disabled: trouble !== null,
  }));
  const same = { value: "", label: `Same as source (${agentNames[row.harness]})` };
  return (
    <div className="labelled">
      {name}
      <Select label={name} options={[same, ...options]} {...{ value, onChange }} />
    </div>
  );
}

function ModelField(props: ChoiceProps & { agent: string; unset: string }) {
  const { name, row, agent, unset, value, onChange } = props;
  const { offer } = useOffer(agent, row.local ? row.cwd : null, true);
  const options = (offer?.models ?? []).map((model) => ({
    value: model.id,
    label: clean(model.name) + (model.price ? ` · ${priceTag(model.price)}` : ""),
  }));
  return (
    <div className="labelled">
      {name}
      <Select
        label={name}
        options={[{ value: "", label: unset }, ...options]}
        {...{ value, onChange }}
      />
    </div>
  );
}
