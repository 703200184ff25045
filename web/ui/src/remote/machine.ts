// Which machine a part of the page speaks of.

import { createContext, use } from "react";
import type { Conversation } from "../api/types";

/** The name of the machine whose agents and folders are meant; undefined for this one. */
export const OnMachine = createContext<string | undefined>(undefined);

export function useMachine(): string | undefined {
  return use(OnMachine);
}

/** Whether its agent can be driven from here. */
export function drivable({ local, controllable }: Conversation): boolean {
  return local || controllable;
}

/** A conversation's machine, as `OnMachine` and `call` take it. */
export function machineOf({ local, machine }: Conversation): string | undefined {
  return local ? undefined : machine;
}
