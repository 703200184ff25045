import type { ReactNode } from "react";
import type { Setting } from "../api/types";
import { clean } from "../lib/text.logic";
import { Menu, MenuLabel } from "../ui/Menu";
import { origin } from "./setup.logic";

interface Props {
  name: string;
  /** Follows the name where there is no composer to say what is meant. */
  purpose?: string;
  icon?: ReactNode;
  value: string;
  setting?: Setting<unknown> | null;
  /** Its source shows even if that is the default or the user's own choice. */
  sourced?: boolean;
  children: ReactNode;
}

/** A setting, with a menu of its choices. */
export function Chip({ name, purpose, icon, value, setting, sourced, children }: Props) {
  const title = [name, purpose].filter(Boolean).join(" ");
  const label = [clean(value), setting && origin(setting)].filter(Boolean).join(" · ");
  // An agent may itself call a level "default".
  const adds = sourced && value.toLowerCase() !== setting?.source;
  const telling = setting && (adds || setting.applying || setting.source === "terminal");
  const trigger = (
    <button
      type="button"
      className="pick"
      data-name={name}
      aria-label={`${title}: ${label}`}
      title={`${title}: ${label}`}
    >
      {icon}
      <span className="truncate">{clean(value)}</span>
      {telling && (
        <span className="muted" data-applying={setting.applying}>
          · {origin(setting)}
        </span>
      )}
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuLabel>{[title, setting && origin(setting)].filter(Boolean).join(" · ")}</MenuLabel>
      {children}
    </Menu>
  );
}
