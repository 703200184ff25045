// What a new conversation will use: the project's last choices, under whatever the user picks now.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { refresh, remember, useInstances } from "../api/queries";
import type { Beginning, Conversation, Tuning } from "../api/types";
import { useOffer } from "../composer/offers";
import { picked, resolved } from "../composer/setup.logic";
import { stored, type Store } from "../lib/store";
import { useMachine } from "../remote/machine";
import { useAim } from "../worktrees/target";

/** The folder that this browser last chose; empty for no project. */
export const lastFolder = stored("pan.folder", "");

const lastFolders = new Map<string | undefined, Store<string>>([[undefined, lastFolder]]);

/** The same for any machine. */
export function lastFolderOn(machine: string | undefined): Store<string> {
  const store = lastFolders.get(machine) ?? stored(`pan.folder@${machine}`, "");
  lastFolders.set(machine, store);
  return store;
}

interface Picks {
  /** What was picked for one machine does not hold on another. */
  machine?: string;
  agent?: string;
  tuning: Tuning;
}

export type Picking = ReturnType<typeof usePicking>;

export type Choices = ReturnType<typeof useChoices>;

/** The agent and its tuning. `engaged` lets it ask the agent for its models. */
export function usePicking(folder: string, engaged: boolean) {
  const cwd = folder || null;
  const machine = useMachine();
  const [held, setPicks] = useState<Picks>({ tuning: {} });
  const picks: Picks = held.machine === machine ? held : { machine, tuning: {} };
  const { data, error, refetch } = useQuery({
    queryKey: ["defaults", cwd, picks.agent, machine],
    queryFn: () => call({ type: "defaults", cwd, agent: picks.agent ?? null }, machine),
    placeholderData: (last, query) => (query?.queryKey[3] === machine ? last : undefined),
    // Another tab or the command line can change them, which no event tells of.
    staleTime: 0,
    gcTime: 0,
  });
  const instance = useInstances().data?.find(({ name }) => name === data?.agent);
  const offered = useOffer(data?.agent, cwd, engaged && !instance?.trouble);

  return {
    cwd,
    picks,
    setup: data && resolved(picked(data, picks.tuning), offered.offer),
    instance,
    offered,
    error,
    retry: refetch,
    pickAgent: (agent: string, model?: string) =>
      setPicks({ machine, agent, tuning: { model, mode: picks.tuning.mode } }),
    tune: (change: Tuning) => {
      const tuning = { ...picks.tuning, ...change };
      const model = offered.offer?.models.find(({ id }) => id === change.model);
      if (model && !model.efforts.includes(tuning.effort ?? "")) delete tuning.effort;
      // All but a mode belong to one agent, which must then stay when the folder changes.
      setPicks({ machine, agent: picks.agent ?? (change.mode ? undefined : data?.agent), tuning });
    },
    forget: () => setPicks({ machine, tuning: {} }),
  };
}

/** The same, with where it runs. */
export function useChoices(folder: string, engaged: boolean) {
  const [picking, aim] = [usePicking(folder, engaged), useAim(folder)];
  const { cwd, picks, setup } = picking;
  return {
    ...picking,
    aim,
    /** Only what was picked, so that the rest keeps its source; but never a mode that was not shown. */
    beginning: {
      cwd: cwd ?? undefined,
      target: aim.target,
      agent: picks.agent ?? setup?.agent,
      tuning: { ...picks.tuning, mode: setup?.mode.value ?? "ask" },
    } satisfies Beginning,
  };
}

/** Begins a conversation, whose choices become its project's. */
export async function begin(beginning: Beginning, machine?: string): Promise<Conversation> {
  const row = await call({ type: "new", beginning: { ...beginning, remember: true } }, machine);
  remember([row]);
  void refresh(["defaults"]);
  return row;
}
