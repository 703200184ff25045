import { Tooltip } from "@base-ui/react/tooltip";
import type { ReactElement, ReactNode } from "react";
import type { CommandId } from "../commands/catalog";
import { Keys } from "../commands/Keys";

interface Props {
  label: ReactNode;
  /** The command whose shortcut is shown too. */
  command?: CommandId;
  children: ReactElement<Record<string, unknown>>;
}

/** Gives its one child a tooltip. */
export function Tip({ label, command, children }: Props) {
  return (
    <Tooltip.Root disableHoverablePopup>
      <Tooltip.Trigger render={children} />
      <Tooltip.Portal>
        <Tooltip.Positioner className="floating" sideOffset={6}>
          <Tooltip.Popup className="tooltip">
            {label}
            {command && <Keys command={command} />}
          </Tooltip.Popup>
        </Tooltip.Positioner>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
