import { useQuery } from "@tanstack/react-query";
import { call, onEvent } from "../api/client";
import { refresh } from "../api/queries";
import type { Aside } from "../api/types";

const NONE: readonly Aside[] = [];

/** A conversation's asides, live; a subagent's timeline has none. */
export function useAsides(id: string, subagent: string | null): readonly Aside[] {
  const { data } = useQuery({
    queryKey: ["asides", id],
    queryFn: () => call({ type: "asides", id }),
  });
  return (!subagent && data) || NONE;
}

onEvent((event) => {
  if (event.type === "reset") void refresh(["asides"]);
  if (event.type === "asides") void refresh(["asides", event.value]);
});
