// Keyboard input that is meant for the page, not for a field or an input method.

import { useEffect, useEffectEvent } from "react";

/** The key belongs to an input method; Safari says so only through the key code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** The key goes into a field. */
export function isTyping({ target }: KeyboardEvent): boolean {
  const fields = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]";
  return target instanceof Element && target.closest(fields) !== null;
}

/** A dialog, popover or menu is open, and has the keyboard. */
export function inLayer(): boolean {
  return document.querySelector(":is([role=dialog], [role=menu], .popup)[data-open]") !== null;
}

/** The key belongs to something that takes every key, such as a terminal. */
export function isTaken({ target }: KeyboardEvent): boolean {
  return target instanceof Element && target.closest("[data-own-keys]") !== null;
}

/** Runs `action` on a bare key, unless the user is typing or in a dialog. */
export function useShortcut(key: string, action: () => void, when = true): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!when || isTyping(event) || inLayer()) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** A `ref` that focuses a field as it appears, so that no key typed straight away goes to the page. */
export function focusAtOnce(field: HTMLElement | null): void {
  field?.focus();
}
