// What an agent offers. Asking can start the agent, so merely looking at a page never asks.

import { useQuery } from "@tanstack/react-query";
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

export function useOffer(agent: string | undefined, cwd: string | null, wanted: boolean): Offered {
  const machine = useMachine();
  const name = [agent, machine].filter(Boolean).join("@");
  const { data, error, refetch } = useQuery({
    queryKey: ["offer", agent, cwd, machine],
    queryFn: async () => {
      const offer = await call({ type: "offer", agent: agent ?? "", cwd }, machine);
      lastSeen.set({ ...lastSeen.get(), [name]: { ...offer, commands: [], skills: [] } });
      return offer;
    },
    enabled: wanted && agent !== undefined,
    staleTime: 60_000,
    refetchOnWindowFocus: false,
  });
  const earlier = useStore(lastSeen, (offers) => offers[name]);
  return { offer: data ?? earlier, error, retry: refetch };
}
