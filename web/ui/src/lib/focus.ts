import { useEffect, useState, type RefObject } from "react";

/** A focused element that is removed tells nobody, so this looks again before any key or press. */
const EVENTS = ["focusin", "focusout", "pointerup", "keydown"];

/** Whether the focus is inside an element. */
export function useFocusWithin(element: RefObject<HTMLElement | null>): boolean {
  const [within, setWithin] = useState(false);
  useEffect(() => {
    const look = (event?: Event) => {
      const leaving = event instanceof FocusEvent && event.type === "focusout";
      const holder = leaving ? event.relatedTarget : document.activeElement;
      setWithin(holder instanceof Node && element.current?.contains(holder) === true);
    };
    look();
    for (const name of EVENTS) addEventListener(name, look, true);
    return () => EVENTS.forEach((name) => removeEventListener(name, look, true));
  }, [element]);
  return within;
}
