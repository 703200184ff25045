import "./home.css";

import { status, useInstances } from "../api/queries";
import { instanceName } from "../composer/setup.logic";
import { troubleNames } from "../lib/state.logic";
import { useStore } from "../lib/store";
import { Recent } from "../list/Recent";
import { AgentIcon } from "../ui/Marks";
import { PageHeader } from "../ui/PageHeader";
import { Starter } from "./Starter";

/** The composer, over what needs the user and what is recent. */
export function HomePage() {
  const first = useStore(status, (node) => node?.conversations === 0 && node.progress.length === 0);
  return (
    <>
      <PageHeader title="Home" />
      <div className="home">
        <h2>{first ? "Welcome to pan" : "What shall we work on?"}</h2>
        <Starter />
        {first && <Agents />}
        <Recent />
      </div>
    </>
  );
}

/** On a first run, which agents pan has found. */
function Agents() {
  const instances = useInstances().data;
  if (!instances) return null;
  return (
    <section className="found">
      <h3>Agents on this machine</h3>
      <ul>
        {instances.map(({ name, harness, trouble }) => (
          <li key={name} className="card" title={trouble?.hint ?? undefined}>
            <AgentIcon harness={harness} />
            <span className="grow truncate">
              {instanceName({ name, harness })}
              <span className="aside second-line">
                {trouble ? troubleNames[trouble.cause] : "Installed"}
              </span>
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
