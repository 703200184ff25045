import { Dialog } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { clean } from "../lib/text.logic";

/** Of a group of radio buttons, only the chosen one takes the focus. */
const FIELD = "form :is(input:not([type=radio]), :checked, textarea)";

interface Props {
  title: string;
  description: ReactNode;
  /** The buttons of its footer, the main one last. */
  actions: ReactNode;
  /** Puts a Cancel button before them. */
  cancellable?: boolean;
  /** An action is under way whose outcome must be seen, so it cannot be closed. */
  busy?: boolean;
  onClose: () => void;
  children?: ReactNode;
}

/** A dialog that is open for as long as it is mounted. */
export function Modal({
  title,
  description,
  actions,
  cancellable,
  busy,
  onClose,
  children,
}: Props) {
  const popup = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The button that led to this step is gone, and took the focus with it.
    if (document.activeElement === document.body) popup.current?.focus();
  });
  return (
    <Dialog.Root open disablePointerDismissal onOpenChange={() => busy || onClose()}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop" />
        <Dialog.Popup
          className="modal"
          ref={popup}
          initialFocus={() => popup.current?.querySelector<HTMLElement>(FIELD) ?? popup.current}
        >
          <header>
            <Dialog.Title>{clean(title)}</Dialog.Title>
            <Dialog.Description className="muted">{description}</Dialog.Description>
          </header>
          {children && <div className="modal-body">{children}</div>}
          <footer>
            {cancellable && (
              <button type="button" className="button" disabled={busy} onClick={onClose}>
                Cancel
              </button>
            )}
            {actions}
          </footer>
          <Dialog.Close className="icon-button" aria-label="Close" disabled={busy}>
            <X />
          </Dialog.Close>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
