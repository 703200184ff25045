// What the next turn will use, in words.

import type {
  Instance,
  Mode,
  Model,
  Offer,
  Price,
  Setting,
  Setup,
  Source,
  Tuning,
} from "../api/types";
import { troubleNames } from "../lib/state.logic";
import { agentNames } from "../lib/text.logic";

export const modes: Record<Mode, { name: string; detail: string }> = {
  ask: { name: "Ask", detail: "Asks before it changes anything" },
  edits: { name: "Accept edits", detail: "Edits files in its folder without asking" },
  plan: { name: "Plan", detail: "Changes nothing, and proposes a plan" },
  full: { name: "Full access", detail: "Never asks" },
};

/** A built-in instance goes by its agent's name, and another by its own. */
export function instanceName({ name, harness }: Pick<Instance, "name" | "harness">): string {
  return name === harness ? agentNames[harness] : name;
}

/** What picking an instance would do, if that is more than it seems, and whether it cannot be done now. */
export type Caveats = (instance: Instance) => { detail: string; disabled?: boolean } | undefined;

/** What keeps an instance from running, or else its caveat. */
export function caveatOf(instance: Instance, caveat?: Caveats): ReturnType<Caveats> {
  const { trouble } = instance;
  return trouble ? { detail: troubleNames[trouble.cause], disabled: true } : caveat?.(instance);
}

/** `setup` with the user's picks laid over it. */
export function picked(setup: Setup, tuning: Tuning): Setup {
  return {
    ...setup,
    model: set(tuning.model) ?? setup.model,
    effort: set(tuning.effort) ?? setup.effort,
    thinking: set(tuning.thinking) ?? setup.thinking,
    mode: set(tuning.mode) ?? setup.mode,
  };
}

/** A setup with its gaps filled by the agent's defaults, and the model that it names. */
export interface Resolved extends Setup {
  listed?: Model;
}

export function resolved(setup: Setup, offer: Offer | undefined): Resolved {
  const model = setup.model ?? usual(offer?.defaults.model);
  const listed = offer?.models.find(({ id }) => id === model?.value);
  const efforts = [setup.effort, usual(offer?.defaults.effort), usual(listed?.default_effort)];
  return {
    ...setup,
    listed,
    model,
    effort: efforts.find((e) => e && (!listed || listed.efforts.includes(e.value))) ?? null,
    thinking: setup.thinking ?? usual(offer?.defaults.thinking),
  };
}

/** Where a value came from, or that it is not in force yet. */
export function origin({ source, applying }: Setting<unknown>): string {
  return applying ? "Applying…" : source;
}

export function effortName(effort: string): string {
  return effort === "xhigh" ? "Extra high" : effort.replace(/^./, (first) => first.toUpperCase());
}

/** Input and output, such as "$3 / $15". */
export function priceTag({ input, output }: Price): string {
  if (input === 0 && output === 0) return "Free";
  return `${dollars(input)} / ${dollars(output)}`;
}

function dollars(amount: number): string {
  return `$${amount.toLocaleString("en", { minimumFractionDigits: Number.isInteger(amount) ? 0 : 2 })}`;
}

function from(source: Source) {
  return <T>(value: T | null | undefined): Setting<T> | null =>
    value === null || value === undefined ? null : { value, source, applying: false };
}

const [set, usual] = [from("set"), from("default")];
