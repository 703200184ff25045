import { useMutation } from "@tanstack/react-query";
import { Check, Minus } from "lucide-react";
import { call } from "../api/client";
import { useInstances } from "../api/queries";
import type { Abilities, Instance } from "../api/types";
import { troubleNames } from "../lib/state.logic";
import { agentNames } from "../lib/text.logic";
import { SummarySettings } from "../summaries/SummarySettings";
import { AgentIcon } from "../ui/Marks";
import { Callout, Loading, Problem, Sentence, Spinner } from "../ui/Notices";
import { Section, Setting } from "./parts";

const abilityNames: Record<keyof Abilities, string> = {
  steer: "Steering",
  thinking: "Thinking switch",
  skip_memory: "Skip CLAUDE.md",
  skills: "Skills on and off",
  cost: "Cost",
  context_window: "Context ring",
  subagents: "Subagents",
  shared_terminal: "Terminal during a turn",
};

export function Agents({ machine }: { machine: string }) {
  const { data, error, refetch, isFetching } = useInstances();
  return (
    <>
      <Section
        title={`Agents on ${machine}`}
        about={
          <>
            Each machine has its own. Add a second account or endpoint in <code>config.toml</code>.
          </>
        }
      >
        {error && <Problem error={error} retry={refetch} />}
        {!data && !error && <Loading />}
        {data && (
          <>
            <ul className="card" aria-label="Agents">
              {data.map((instance) => (
                <Agent key={instance.name} {...instance} />
              ))}
            </ul>
            <div>
              <button
                type="button"
                className="button"
                disabled={isFetching}
                onClick={() => refetch()}
              >
                Check again
              </button>
            </div>
          </>
        )}
      </Section>
      <SummarySettings machine={machine} />
      <Addition
        type="skill"
        title="Skill"
        about="The pan skill teaches an agent to hand off, to come back later, and to search and read your other conversations."
        name="pan in every agent"
        effect="Installing adds one file to each agent's skills on this machine."
      />
      <Addition
        type="hooks"
        title="Hooks"
        about="pan guesses the state of a conversation in your own terminal from its files. With hooks, the agent tells it."
        name="Exact states outside pan"
        effect="Installing edits each agent's settings on this machine. Uninstalling removes only what pan added."
      />
    </>
  );
}

function Agent({ name, harness, abilities, trouble }: Instance) {
  return (
    <li className="entry instance">
      <span className="tile" aria-hidden>
        <AgentIcon harness={harness} />
      </span>
      <div className="grow">
        <p className="heading">
          <span className="strong truncate">{name === harness ? agentNames[harness] : name}</span>
          <span className="aside grow">{name !== harness && agentNames[harness]}</span>
          {trouble ? (
            <span className="chip warning">{troubleNames[trouble.cause]}</span>
          ) : (
            <span className="state">
              <span className="dot online" />
              Installed
            </span>
          )}
        </p>
        {trouble && (
          <p className="muted">
            <Sentence text={`${trouble.message} ${trouble.hint ?? ""}`} />
          </p>
        )}
        <p className="abilities">
          {Object.entries(abilityNames).map(([ability, label]) => {
            const has = abilities[ability as keyof Abilities];
            return (
              <span key={ability} data-has={has}>
                {has ? <Check /> : <Minus />}
                {!has && <span className="unseen">Lacks </span>}
                {label}
              </span>
            );
          })}
        </p>
      </div>
    </li>
  );
}

interface AdditionProps {
  type: "hooks" | "skill";
  title: string;
  about: string;
  name: string;
  effect: string;
}

/** Something that pan adds to every agent on request. */
function Addition({ type, title, about, name, effect }: AdditionProps) {
  const change = useMutation({
    mutationFn: (installed: boolean) => call({ type, installed }),
  });
  const button = (label: string, installed: boolean) => (
    <button
      type="button"
      className="button"
      disabled={change.isPending}
      onClick={() => change.mutate(installed)}
    >
      {change.isPending && change.variables === installed && <Spinner />}
      {label}
    </button>
  );
  return (
    <Section title={title} about={about}>
      <div className="card">
        <Setting title={name} about={effect}>
          <div className="pair">
            {button("Install", true)}
            {button("Uninstall", false)}
          </div>
        </Setting>
      </div>
      {change.error && <Problem error={change.error} />}
      <output>
        {change.data && (
          <Callout>
            <Sentence text={change.data.join("\n")} />
          </Callout>
        )}
      </output>
    </Section>
  );
}
