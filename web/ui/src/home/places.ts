// The folders in which a conversation can begin.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { useProjects } from "../api/queries";
import { clean, NO_PROJECT } from "../lib/text.logic";
import { useMachine } from "../remote/machine";
import type { Place } from "./places.logic";

/** The projects that have a folder on the machine, the most recently active first. */
export function usePlaces(): Place[] {
  const machine = useMachine();
  const own = useProjects().data;
  const { data: others } = useQuery({
    queryKey: ["places", machine],
    queryFn: () => call({ type: "projects" }, machine),
    enabled: machine !== undefined,
    staleTime: 10_000,
  });
  return ((machine ? others : own) ?? []).flatMap(({ key, name, folder }) =>
    folder && key !== NO_PROJECT ? { key, name: clean(name), folder } : [],
  );
}

/** The folders that complete a path, once the text looks like one. */
export function useFolders(typed: string): string[] {
  const machine = useMachine();
  const enabled = /^[~/]/.test(typed);
  const { data = [] } = useQuery({
    queryKey: ["folders", typed, machine],
    queryFn: () => call({ type: "folders", typed }, machine),
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return enabled ? data : [];
}
