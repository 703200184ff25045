// A card's keys, which must never catch one that was meant for something else.

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { inLayer, isComposing, isTaken, isTyping } from "../lib/keys";

/** About the time it takes to notice that something has appeared. */
const GUARD_MS = 500;

/** False until the component has been on the screen long enough to be seen. */
export function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    const wait = () => {
      clearTimeout(timer);
      setArmed(false);
      if (!document.hidden) timer = setTimeout(() => setArmed(true), GUARD_MS);
    };
    wait();
    document.addEventListener("visibilitychange", wait);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", wait);
    };
  }, []);
  return armed;
}

/** Runs the action of a bare key, named in lower case, unless it is part of a run of typing. */
export function useCardKeys(armed: boolean, actions: Record<string, (() => void) | undefined>) {
  const strayAt = useRef(-Infinity);
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, timeStamp } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || (key.length > 1 && key !== "Enter"))
      return;
    if (isTyping(event) || isComposing(event) || isTaken(event) || inLayer()) return;
    // Enter belongs to whatever button or link has the focus.
    if (key === "Enter" && target instanceof Element && target.closest("button, a, [role]")) return;
    const action = actions[key.toLowerCase()];
    if (action) event.preventDefault();
    if (action && armed && !event.repeat && timeStamp - strayAt.current > GUARD_MS) action();
    else strayAt.current = timeStamp;
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  }, []);
}
