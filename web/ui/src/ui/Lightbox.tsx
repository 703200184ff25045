import "./lightbox.css";

import { Dialog } from "@base-ui/react/dialog";
import { X } from "lucide-react";

/** An image at full size, until Esc or a click beside it. */
export function Lightbox({ src, alt, onClose }: { src: string; alt: string; onClose: () => void }) {
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop lightbox-backdrop" />
        <Dialog.Popup className="lightbox" aria-label={alt}>
          <img src={src} alt={alt} />
          <Dialog.Close className="icon-button" aria-label="Close">
            <X />
          </Dialog.Close>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
