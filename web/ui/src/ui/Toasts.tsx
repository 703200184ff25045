import { Toast } from "@base-ui/react/toast";
import { X } from "lucide-react";
import { Problem } from "./Notices";

const manager = Toast.createToastManager();

/** Tells of a failed action that has no place of its own on the page. */
export function report(error: Error): void {
  manager.add({ title: error.message, data: error, timeout: 10_000 });
}

/** Where `report` draws. */
export function Toasts() {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Portal>
        <Toast.Viewport className="toasts">
          <List />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}

function List() {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root key={toast.id} toast={toast} className="toast" aria-label="Failure">
      <Problem error={toast.data as Error} />
      <Toast.Close className="icon-button" aria-label="Dismiss">
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
