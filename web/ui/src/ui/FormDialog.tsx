// Dialogs that are one form, with Cancel and a button that submits it.

import { useMutation } from "@tanstack/react-query";
import { useId, type ReactNode } from "react";
import { Modal } from "./Modal";
import { Problem, Spinner } from "./Notices";
import { tell } from "./Toasts";

interface Props {
  title: string;
  description: ReactNode;
  button: string;
  danger?: boolean;
  /** The fields hold enough to submit. */
  ready?: boolean;
  className?: string;
  onClose: () => void;
  children: ReactNode;
}

/** It can be neither submitted nor closed while `busy`, and shows `error` under its fields. */
export function FormDialog(
  props: Props & { busy?: boolean; error?: Error | null; onSubmit: () => void },
) {
  const { title, description, button, danger, ready = true, className = "" } = props;
  const { busy, error, onSubmit, onClose, children } = props;
  const form = useId();
  const disabled = !ready || busy;
  return (
    <Modal
      {...{ title, description, busy, onClose }}
      cancellable
      actions={
        <button
          type="submit"
          form={form}
          className={danger ? "button danger" : "button primary"}
          disabled={disabled}
        >
          {busy && <Spinner />}
          {button}
        </button>
      }
    >
      <form
        id={form}
        className={`stack ${className}`}
        onSubmit={(event) => {
          event.preventDefault();
          if (!disabled) onSubmit();
        }}
      >
        {children}
        {error && <Problem error={error} />}
      </form>
    </Modal>
  );
}

/** Submits by `run`, which gives what to tell the user. It stays open if that fails. */
export function TaskDialog(props: Props & { run: () => Promise<string>; onDone?: () => void }) {
  const { run, onDone = props.onClose, ...rest } = props;
  const { mutate, isPending, error } = useMutation({
    // `run` may hold a secret, which is not kept once the dialog has closed.
    gcTime: 0,
    mutationFn: run,
    onSuccess: (news) => {
      tell(news);
      onDone();
    },
  });
  return <FormDialog {...rest} busy={isPending} error={error} onSubmit={() => mutate()} />;
}
