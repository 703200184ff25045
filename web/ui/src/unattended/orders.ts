// Carrying out what the user asks of a run or of the deferred resumes.

import { useEffect } from "react";
import { call } from "../api/client";
import { currentLive } from "../api/live";
import { report } from "../ui/Toasts";
import type { Order } from "./orders.logic";

export async function carryOut(id: string, order: Order): Promise<unknown> {
  if (order.to === "run") return call({ type: "run", id, change: order.change });
  if (order.to === "defer") {
    const at = new Date(Date.now() + order.delay).toISOString();
    return call({ type: "defer", id, at, prompt: order.prompt });
  }
  const live = currentLive(id);
  if (live?.run?.status === "paused") return call({ type: "run", id, change: { is: "resume" } });
  const key = live?.resumes[0]?.key;
  if (key) return call({ type: "change_resume", id, key, change: "fire" });
  throw new Error("Nothing waits to be resumed. For later, type `/resume 30m`.");
}

/** Fires the resumes that wait for a conversation of this machine's to be opened. */
export function useReopening(id: string, local: boolean | undefined): void {
  useEffect(() => void (local && call({ type: "reopened", id }).catch(report)), [id, local]);
}
