import { useQueries } from "@tanstack/react-query";
import { useState } from "react";
import { useInstances } from "../api/queries";
import { useMachine } from "../remote/machine";
import { AgentIcon } from "../ui/Marks";
import { Picker } from "../ui/Picker";
import type { ModelProps } from "./Models";
import { modelGroups, pickable } from "./models.logic";
import { offerQuery } from "./offers";

/** Finds a model of any agent that could take over. Opening it asks them all. */
export function ModelSearch({
  setup,
  cwd,
  caveat,
  onPick,
  onClose,
}: ModelProps & { onClose: () => void }) {
  const [query, setQuery] = useState("");
  const machine = useMachine();
  const agents = pickable(useInstances().data ?? [], setup.agent, caveat);
  const offers = useQueries({ queries: agents.map(({ name }) => offerQuery(name, cwd, machine)) });
  const groups = modelGroups(
    agents,
    offers.map(({ data }) => data?.models ?? []),
    query,
    caveat,
  ).map(({ instance, name, models }) => ({
    name,
    options: models.map(({ id, ...face }) => ({
      key: `${instance.name} ${id}`,
      icon: <AgentIcon harness={instance.harness} />,
      ...face,
      run: () => onPick(instance, id),
    })),
  }));
  const failure = offers.find(({ error }) => error)?.error?.message ?? "";
  return (
    <Picker
      label="Model"
      placeholder="A model or an agent. Prices are per million tokens, in / out"
      empty={
        offers.some(({ isPending }) => isPending)
          ? "Asking the agents…"
          : `No model matches. ${failure}`
      }
      {...{ groups, query, setQuery, onClose }}
    />
  );
}
