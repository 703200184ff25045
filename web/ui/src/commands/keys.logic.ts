// Key combinations as they are stored, pressed and shown.

import { catalog, commandIds, type CommandId } from "./catalog";

type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

/** The user's own shortcuts, by command; an empty one turns the default off. */
type Rebound = Record<string, string>;

/** What was pressed, such as "Mod+Shift+J"; nothing for a modifier alone. */
export function spell(press: Press, mac: boolean): string | null {
  if (/^(Control|Meta|Alt|AltGraph|Shift|CapsLock|Unidentified|Process)$/.test(press.key))
    return null;
  // Option on a Mac, and layouts without Latin letters, give other characters for the same keys.
  const foreign = /^[^ -~]$/u.test(press.key) || press.key === "Dead";
  const key = (foreign && positionName(press.code)) || (press.key === " " ? "Space" : press.key);
  // Shift is part of a sign such as "?", wherever the layout has it.
  const sign = /^[^\p{L}]$/u.test(key);
  return [
    (mac ? press.metaKey : press.ctrlKey) && "Mod",
    (mac ? press.ctrlKey : press.metaKey) && (mac ? "Ctrl" : "Meta"),
    press.altKey && "Alt",
    press.shiftKey && !sign && "Shift",
    key.length === 1 ? key.toUpperCase() : key,
  ]
    .filter(Boolean)
    .join("+");
}

/** The keys that run a command; empty if it has none. */
export function binding(id: CommandId, rebound: Rebound): string {
  return rebound[id] ?? catalog[id].keys ?? "";
}

/** The commands that `keys` run. */
export function boundTo(keys: string, rebound: Rebound): CommandId[] {
  return commandIds.filter((id) => binding(id, rebound) === keys);
}

/** The keys would type or move in a field, so they are no shortcut there. */
export function isBare(keys: string): boolean {
  return !/^(Mod|Ctrl|Meta|Alt)\+|F\d+$/.test(keys);
}

/** Why the keys cannot be a shortcut, if they cannot. */
export function refusal(keys: string): string | null {
  if (/^(Shift\+)?(Enter|Escape|Tab|Space|Arrow\w+)$|^Mod\+(Enter|[ACVXZ])$/.test(keys))
    return "The page needs those keys for editing and moving about.";
  if (/^Mod\+(Shift\+)?([NTWQ]|Tab)$/.test(keys)) return "The browser keeps those keys to itself.";
  return null;
}

/** The label of each key cap. */
export function caps(keys: string, mac: boolean): string[] {
  const names: Record<string, string> = {
    ...(mac ? { Mod: "⌘", Alt: "⌥", Shift: "⇧", Ctrl: "⌃" } : { Mod: "Ctrl" }),
    ArrowUp: "↑",
    ArrowDown: "↓",
    ArrowLeft: "←",
    ArrowRight: "→",
    Escape: "Esc",
  };
  return keys ? keys.split(/\+(?!$)/).map((key) => names[key] ?? key) : [];
}

function positionName(code: string): string | undefined {
  const signs: Record<string, string> = { BracketLeft: "[", BracketRight: "]" };
  return /^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? signs[code];
}
