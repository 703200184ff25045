import { Toast } from "@base-ui/react/toast";
import { X } from "lucide-react";
import { Callout, Problem, Sentence } from "./Notices";

const manager = Toast.createToastManager();

/** Tells of a failed action that has no place of its own on the page. */
export function report(error: Error): void {
  manager.add({ title: error.message, data: error, timeout: 10_000 });
}

/** Says that something happened, with a button such as Undo if there is one. */
export function tell(text: string, action?: { label: string; run: () => unknown }): void {
  const id = manager.add({
    title: text,
    timeout: action ? 15_000 : 5000,
    actionProps: action && {
      children: action.label,
      onClick: () => {
        manager.close(id);
        action.run();
      },
    },
  });
}

/** Where `report` and `tell` draw. */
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
    <Toast.Root
      key={toast.id}
      toast={toast}
      className="toast"
      aria-label={toast.data ? "Failure" : "Notice"}
    >
      {toast.data ? (
        <Problem error={toast.data as Error} />
      ) : (
        <Callout>
          <Sentence text={String(toast.title)} />
        </Callout>
      )}
      <Toast.Action className="button" />
      <Toast.Close className="icon-button" aria-label="Dismiss">
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
