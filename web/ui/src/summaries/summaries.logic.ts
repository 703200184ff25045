import type { Harness } from "../api/types";
import { agentNames, clean } from "../lib/text.logic";

/** An agent by its product's name or an instance by its own, with the model if one was chosen. */
export function authorName({ agent, model }: { agent: string; model?: string | null }): string {
  const name = Object.hasOwn(agentNames, agent) ? agentNames[agent as Harness] : agent;
  return clean(model ? `${name} (${model})` : name);
}
