import { useState } from "react";
import { prefer, usePreferences } from "../api/preferences";
import { useProjects } from "../api/queries";
import { clean, NO_PROJECT, whereabouts } from "../lib/text.logic";
import { Loading, Problem } from "../ui/Notices";
import { Select } from "../ui/Select";
import { Editor } from "./Editor";
import { Section } from "./parts";

export function Rules() {
  return (
    <>
      <Section
        title="Rules for every project"
        about="Each agent that pan starts is told these, on all your machines, unless its conversation has No context. A running agent gets them when it restarts."
      >
        <Editor
          id="rules"
          label="Rules for every project"
          placeholder="Run the tests before you say that something works."
          saved={usePreferences().rules}
          save={(text) => saveRules(null, text)}
        />
      </Section>
      <Section title="Rules for one project" about="Agents in that project are told these as well.">
        <ProjectRules />
      </Section>
    </>
  );
}

function ProjectRules() {
  const { data, error, refetch } = useProjects();
  const rules = usePreferences().project_rules;
  const [picked, setPicked] = useState<string>();
  if (!data) return error ? <Problem error={error} retry={refetch} /> : <Loading />;

  // Rules outlast their project's last conversation, and must stay within reach.
  const names = new Map(data.map(({ key, name }) => [key, name]));
  const options = [...new Set([...names.keys(), ...Object.keys(rules)])]
    .filter((key) => key !== NO_PROJECT)
    .map((value) => {
      const parts = [names.get(value), whereabouts(value), rules[value] && "has rules"];
      return { value, label: clean(parts.filter(Boolean).join(" · ")) };
    })
    .toSorted((a, b) => a.label.localeCompare(b.label));
  const project = (options.find(({ value }) => value === picked) ?? options[0])?.value;
  if (!project)
    return <p className="card hint">A project appears here with its first conversation.</p>;
  return (
    <>
      <Select label="Project" value={project} options={options} onChange={setPicked} />
      <Editor
        key={project}
        id={`rules ${project}`}
        label="Rules for this project"
        placeholder="Use pnpm, never npm."
        saved={rules[project] ?? ""}
        save={(text) => saveRules(project, text)}
      />
    </>
  );
}

function saveRules(project: string | null, text: string): Promise<void> {
  return prefer({ what: "rules", project, text: text.trim() ? text : null });
}
