import { usePreferences } from "../api/preferences";
import type { CommandId } from "./catalog";
import { isMac } from "./commands";
import { binding, caps } from "./keys.logic";

/** The key caps of a command's shortcut, or of fixed `keys` such as "Mod+Enter". */
export function Keys(props: { command: CommandId } | { keys: string }) {
  const { shortcuts } = usePreferences();
  const labels = caps("keys" in props ? props.keys : binding(props.command, shortcuts), isMac);
  if (labels.length === 0) return null;
  return (
    <span className="keys" aria-hidden>
      {labels.map((label) => (
        <kbd key={label}>{label}</kbd>
      ))}
    </span>
  );
}
