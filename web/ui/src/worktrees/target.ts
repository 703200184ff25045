// Which checkout a new conversation will work in.

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import type { Target } from "../api/types";
import { stored, useStore } from "../lib/store";
import { useMachine } from "../remote/machine";
import { LOCAL, possible } from "./target.logic";

/** The folders in which this browser last chose a new worktree. */
const habits = stored<Record<string, { fetch: boolean } | undefined>>("pan.worktrees", {});

export type Aim = ReturnType<typeof useAim>;

export function useAim(folder: string) {
  const machine = useMachine();
  const { data: offered, refetch } = useQuery({
    queryKey: ["targets", folder, machine],
    queryFn: () => (folder ? call({ type: "targets", cwd: folder }, machine) : null),
    staleTime: 0,
  });
  const habit = useStore(habits, (all) => all[folder]);
  const [picked, setPicked] = useState<{ folder: string; target: Target }>();
  const usual: Target = habit ? { is: "new_worktree", base: null, fetch: habit.fetch } : LOCAL;
  return {
    folder,
    offered,
    refetch,
    target: possible(picked?.folder === folder ? picked.target : usual, offered),
    pick: (target: Target) => {
      setPicked({ folder, target });
      if (target.is === "local") habits.set({ ...habits.get(), [folder]: undefined });
      if (target.is === "new_worktree")
        habits.set({ ...habits.get(), [folder]: { fetch: target.fetch } });
    },
  };
}
