// What an agent offers. Asking can start the agent, so merely looking at a page never asks.

import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import type { Offer } from "../api/types";
import { stored, useStore } from "../lib/store";

/** Each agent's last models and defaults, so that the chips have names before it is asked. */
const lastSeen = stored<Record<string, Offer>>("pan.offers", {});

export interface Offered {
  offer?: Offer;
  error: Error | null;
  retry: () => unknown;
}

export function useOffer(agent: string | undefined, cwd: string | null, wanted: boolean): Offered {
  const { data, error, refetch } = useQuery({
    queryKey: ["offer", agent, cwd],
    queryFn: async () => {
      const offer = await call({ type: "offer", agent: agent ?? "", cwd });
      lastSeen.set({ ...lastSeen.get(), [agent ?? ""]: { ...offer, commands: [], skills: [] } });
      return offer;
    },
    enabled: wanted && agent !== undefined,
    staleTime: 60_000,
    refetchOnWindowFocus: false,
  });
  const earlier = useStore(lastSeen, (offers) => offers[agent ?? ""]);
  return { offer: data ?? earlier, error, retry: refetch };
}
