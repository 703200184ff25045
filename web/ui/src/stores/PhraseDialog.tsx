// Making the recovery phrase, and showing it the one time that it can be.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { tell } from "../ui/Toasts";

export function PhraseDialog({ replace, onClose }: { replace: boolean; onClose: () => void }) {
  // The first phrase makes `replace` true while it is still on its way here.
  const [replaces] = useState(replace);
  const make = useMutation({
    gcTime: 0,
    mutationFn: () => call({ type: "make_phrase", replace: replaces }),
    onSuccess: (phrase) => {
      if (phrase) return;
      tell("Another of your machines has made a phrase already.");
      onClose();
    },
  });
  if (make.data) return <Words phrase={make.data} onClose={onClose} />;
  return (
    <Modal
      title={replaces ? "Replace the recovery phrase?" : "Make a recovery phrase"}
      description={
        replaces
          ? "The old phrase stops working, and opens nothing that is written from now on."
          : "Its 24 words bring everything back from a store or a keeper if every machine is lost. Have pen and paper ready."
      }
      busy={make.isPending}
      cancellable
      onClose={onClose}
      actions={
        <button
          type="button"
          className={`button ${replaces ? "danger" : "primary"}`}
          disabled={make.isPending}
          onClick={() => make.mutate()}
        >
          {make.isPending && <Spinner />}
          {replaces ? "Replace it" : "Show the words"}
        </button>
      }
    >
      {make.error && <Problem error={make.error} />}
    </Modal>
  );
}

function Words({ phrase, onClose }: { phrase: string; onClose: () => void }) {
  const [written, setWritten] = useState(false);
  const words = phrase.split(" ").map((word, at) => ({ word, number: at + 1 }));
  return (
    <Modal
      title="Your recovery phrase"
      description="It is shown once, and kept nowhere. Whoever has it and can reach a store or one of your machines can read everything."
      busy={!written}
      onClose={onClose}
      actions={
        <button type="button" className="button primary" disabled={!written} onClick={onClose}>
          Done
        </button>
      }
    >
      <ol className="phrase" aria-label="Words">
        {words.map(({ word, number }) => (
          <li key={number}>{word}</li>
        ))}
      </ol>
      <label className="check">
        <input type="checkbox" checked={written} onChange={() => setWritten(!written)} />I have
        written it down
      </label>
    </Modal>
  );
}
