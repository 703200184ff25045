// Esc is two keys: a tap leaves, and a hold stops a turn. So a tap acts on release.

import { useEffect, useEffectEvent } from "react";
import { inLayer, isComposing, isTaken } from "../lib/keys";
import { Store } from "../lib/store";

/** A longer press is a hold, whether or not anything comes of it. */
export const TAP_MS = 300;

/** Esc is down, and no menu, dialog or field has used it. */
export const escapeHeld = new Store(false);

/** While `active`, a tap of Esc runs `close`, unless something was opened later. */
export function useEscape(close: () => void, active = true): void {
  const onTap = useEffectEvent(close);
  useEffect(() => {
    if (!active) return undefined;
    const own = () => onTap();
    closers.add(own);
    return () => void closers.delete(own);
  }, [active]);
}

/** Starts telling taps from holds; `otherwise` takes a tap when there is nothing to close. */
export function listenForEscape(otherwise: (event: KeyboardEvent) => void): void {
  let free = false;
  let downAt = 0;
  // A layer closes as the key goes down, so it is looked for before it hears of it.
  addEventListener("keydown", (event) => isPress(event) && (free = !inLayer()), true);
  addEventListener("keydown", (event) => {
    if (!isPress(event) || !free || event.defaultPrevented) return;
    if (isComposing(event) || isTaken(event)) return;
    downAt = event.timeStamp;
    escapeHeld.set(true);
  });
  addEventListener(
    "keyup",
    (event) => {
      if (event.key !== "Escape" || !escapeHeld.get()) return;
      escapeHeld.set(false);
      if (event.timeStamp - downAt < TAP_MS) ([...closers].at(-1) ?? otherwise)(event);
    },
    true,
  );
  addEventListener("blur", () => escapeHeld.set(false));
}

function isPress(event: KeyboardEvent): boolean {
  return event.key === "Escape" && !event.repeat;
}

const closers = new Set<(event: KeyboardEvent) => void>();
