import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import type { CommandId } from "../commands/catalog";
import { Tip } from "./Tip";

interface Props extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
  /** The command whose shortcut the tooltip shows. */
  command?: CommandId;
}

/** A button that shows an icon, and its label as a tooltip. */
export function IconButton({ icon: Icon, label, command, className = "", ...rest }: Props) {
  return (
    <Tip label={label} command={command}>
      <button type="button" aria-label={label} {...rest} className={`icon-button ${className}`}>
        <Icon />
      </button>
    </Tip>
  );
}
