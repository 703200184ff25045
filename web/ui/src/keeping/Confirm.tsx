// Asking before something that is hard to take back.

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refresh } from "../api/queries";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { tell } from "../ui/Toasts";

interface Props {
  title: string;
  description: string;
  button: string;
  /** Gives what to tell the user afterwards. */
  run: () => Promise<string>;
  disabled?: boolean;
  onClose: () => void;
  children?: ReactNode;
}

export function Confirm({ button, run, disabled, onClose, children, ...words }: Props) {
  const done = useMutation({
    mutationFn: run,
    onSuccess: async (news) => {
      await refresh(["keeping"]);
      tell(news);
      onClose();
    },
  });
  return (
    <Modal
      {...words}
      busy={done.isPending}
      cancellable
      onClose={onClose}
      actions={
        <button
          type="button"
          className="button danger"
          disabled={disabled || done.isPending}
          onClick={() => done.mutate()}
        >
          {done.isPending && <Spinner />}
          {button}
        </button>
      }
    >
      {(children || done.error) && (
        <>
          {children}
          {done.error && <Problem error={done.error} />}
        </>
      )}
    </Modal>
  );
}
