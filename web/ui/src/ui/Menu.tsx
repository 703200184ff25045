// Menus: behind a button, or at the pointer.

import { ContextMenu as BaseContextMenu } from "@base-ui/react/context-menu";
import { Menu as Base } from "@base-ui/react/menu";
import { Check, ChevronRight, type LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";

type Element = ReactElement<Record<string, unknown>>;

interface MenuProps extends Pick<Base.Positioner.Props, "side" | "align"> {
  /** A button. */
  trigger: Element;
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
  /** Where the focus goes when it closes; its button by default. */
  finalFocus?: Base.Popup.Props["finalFocus"];
  /** Drawn only while it is open. */
  children: ReactNode;
}

export function Menu({ trigger, open, onOpenChange, align = "start", ...popup }: MenuProps) {
  return (
    <Base.Root open={open} onOpenChange={onOpenChange}>
      <Base.Trigger render={trigger} />
      <Popup align={align} sideOffset={6} {...popup} />
    </Base.Root>
  );
}

/** Opens on a right click or a long press on `area`. */
export function ContextMenu(
  props: BaseContextMenu.Root.Props & { area: Element; children: ReactNode },
) {
  const { area, children, ...root } = props;
  return (
    <BaseContextMenu.Root {...root}>
      <BaseContextMenu.Trigger render={area} />
      <Popup>{children}</Popup>
    </BaseContextMenu.Root>
  );
}

interface ItemProps extends Pick<Base.Item.Props, "onClick" | "disabled" | "closeOnClick"> {
  icon?: LucideIcon;
  /** A second line. */
  detail?: ReactNode;
  /** Shown at the end, such as a shortcut or a price. */
  aside?: ReactNode;
  children: ReactNode;
}

export function MenuItem(props: ItemProps & { danger?: boolean }) {
  const { icon, detail, aside, children, danger, ...rest } = props;
  return (
    <Base.Item className={danger ? "row danger" : "row"} {...rest}>
      <Face {...{ icon, detail, aside }}>{children}</Face>
    </Base.Item>
  );
}

/** An item that is ticked while it is the current choice. */
export function MenuChoice(props: ItemProps & { chosen: boolean }) {
  const { icon, detail, aside, children, chosen, ...rest } = props;
  return (
    <Base.Item className="row" role="menuitemradio" aria-checked={chosen} {...rest}>
      <Face {...{ icon, detail, aside }}>{children}</Face>
      <Check className="tick" />
    </Base.Item>
  );
}

export function Submenu(
  props: Pick<ItemProps, "icon" | "detail" | "disabled" | "children"> & { label: string },
) {
  return (
    <Base.SubmenuRoot>
      <Base.SubmenuTrigger className="row" disabled={props.disabled}>
        <Face icon={props.icon} detail={props.detail}>
          {props.label}
        </Face>
        <ChevronRight />
      </Base.SubmenuTrigger>
      <Popup alignOffset={-5} sideOffset={2}>
        {props.children}
      </Popup>
    </Base.SubmenuRoot>
  );
}

export function MenuLabel({ children }: { children: ReactNode }) {
  return (
    <Base.Group>
      <Base.GroupLabel className="popup-title">{children}</Base.GroupLabel>
    </Base.Group>
  );
}

export function MenuSeparator() {
  return <Base.Separator className="separator" />;
}

function Popup(props: Base.Positioner.Props & Pick<MenuProps, "finalFocus">) {
  const { children, finalFocus, ...place } = props;
  return (
    <Base.Portal>
      <Base.Positioner className="floating" collisionPadding={8} {...place}>
        <Base.Popup className="popup menu" finalFocus={finalFocus}>
          {children}
        </Base.Popup>
      </Base.Positioner>
    </Base.Portal>
  );
}

function Face({ icon: Icon, detail, aside, children }: ItemProps) {
  return (
    <>
      {Icon && <Icon />}
      <span className="grow truncate">
        {children}
        {detail && <span className="aside wrap second-line">{detail}</span>}
      </span>
      {aside && <span className="aside">{aside}</span>}
    </>
  );
}
