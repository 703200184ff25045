import { useEffect, useEffectEvent, type CSSProperties } from "react";
import { call } from "../api/client";
import { useCommand } from "../commands/commands";
import { escapeHeld, TAP_MS } from "../commands/escape";
import { useStore } from "../lib/store";
import { Tip } from "../ui/Tip";
import { report } from "../ui/Toasts";
import { takeBack } from "./Queue";

const HOLD_MS = TAP_MS + 400;

/** Ends the turn. Holding Esc until its ring fills does too, and empties the queue into the composer. */
export function StopButton({ id }: { id: string }) {
  const held = useStore(escapeHeld);
  const stop = () => call({ type: "stop", id });
  const onFull = useEffectEvent(() =>
    stop()
      .then(() => takeBack(id))
      .catch(report),
  );
  useEffect(() => {
    if (!held) return undefined;
    const timer = setTimeout(() => onFull(), HOLD_MS);
    return () => clearTimeout(timer);
  }, [held]);
  useCommand({ id: "composer.stop", run: () => stop().catch(report) });
  return (
    <Tip label="Or hold Esc">
      <button type="button" className="button stop" onClick={() => stop().catch(report)}>
        <svg viewBox="0 0 16 16" aria-hidden data-held={held}>
          <circle cx="8" cy="8" r="7" />
          <circle
            cx="8"
            cy="8"
            r="7"
            pathLength="1"
            style={{ "--hold": `${HOLD_MS}ms` } as CSSProperties}
          />
          <rect x="5.5" y="5.5" width="5" height="5" rx="1" />
        </svg>
        Stop
      </button>
    </Tip>
  );
}
