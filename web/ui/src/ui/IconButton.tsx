import { Tooltip } from "@base-ui/react/tooltip";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

/** A button that shows an icon, and its label as a tooltip. */
export function IconButton({ icon: Icon, label, ...rest }: Props) {
  return (
    <Tooltip.Root disableHoverablePopup>
      <Tooltip.Trigger
        render={<button type="button" aria-label={label} {...rest} className="icon-button" />}
      >
        <Icon />
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Positioner className="floating" sideOffset={6}>
          <Tooltip.Popup className="tooltip">{label}</Tooltip.Popup>
        </Tooltip.Positioner>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
