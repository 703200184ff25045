// What an agent offers. Asking can start the agent, so merely looking at a page never asks.

import { queryOptions, useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import type { Offer } from "../api/types";
import { stored, useStore } from "../lib/store";
import { useMachine } from "../remote/machine";

/** Each agent's last models and defaults, so that the chips have names before it is asked. */
const lastSeen = stored<Record<string, Offer>>("pan.offers", {});

export interface Offered {
  offer?: Offer;
  error: Error | null;
  retry: () => unknown;
}

export function offerQuery(agent: string | undefined, cwd: string | null, machine?: string) {
  return queryOptions({
    queryKey: ["offer", agent, cwd, machine],
    queryFn: async () => {
      const offer = await call({ type: "offer", agent: agent ?? "", cwd }, machine);
      const kept = { ...offer, commands: [], skills: [] };
      lastSeen.set({ ...lastSeen.get(), [nameOf(agent, machine)]: kept });
      return offer;
    },
    staleTime: 60_000,
    refetchOnWindowFocus: false,
  });
}

export function useOffer(agent: string | undefined, cwd: string | null, wanted: boolean): Offered {
  const machine = useMachine();
  const { data, error, refetch } = useQuery({
    ...offerQuery(agent, cwd, machine),
    enabled: wanted && agent !== undefined,
  });
  const earlier = useStore(lastSeen, (offers) => offers[nameOf(agent, machine)]);
  return { offer: data ?? earlier, error, retry: refetch };
}

function nameOf(agent: string | undefined, machine: string | undefined): string {
  return [agent, machine].filter(Boolean).join("@");
}
