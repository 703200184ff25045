// The folders in which a conversation can begin.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { useProjects } from "../api/queries";
import { clean, NO_PROJECT } from "../lib/text.logic";
import type { Place } from "./places.logic";

/** The projects that have a folder on this machine, the most recently active first. */
export function usePlaces(): Place[] {
  return (useProjects().data ?? []).flatMap(({ key, name, folder }) =>
    folder && key !== NO_PROJECT ? { key, name: clean(name), folder } : [],
  );
}

/** The folders that complete a path, once the text looks like one. */
export function useFolders(typed: string): string[] {
  const enabled = /^[~/]/.test(typed);
  const { data = [] } = useQuery({
    queryKey: ["folders", typed],
    queryFn: () => call({ type: "folders", typed }),
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return enabled ? data : [];
}
