// This machine's stores and the recovery phrase, on the Machines page.

import "./stores.css";

import { useMutation } from "@tanstack/react-query";
import { Cloud, Ellipsis, FolderSync, KeyRound } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { Status, StoreStatus } from "../api/types";
import { IconButton } from "../ui/IconButton";
import { Menu, MenuItem } from "../ui/Menu";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { PhraseDialog } from "./PhraseDialog";
import { StoreDialog } from "./StoreDialog";
import { detail, state } from "./stores.logic";

export function Stores({ node }: { node: Status }) {
  const [dialog, setDialog] = useState<"add" | "recover" | "phrase" | null>(null);
  const close = () => setDialog(null);
  const hasPhrase = node.phrases.length > 0;
  return (
    <section>
      <h2>Stores and recovery</h2>
      <p className="muted">
        A synced folder or an S3 bucket holds an encrypted copy while your machines are off.
      </p>
      <ul className="card" aria-label="Stores and recovery">
        {node.stores.map((store) => (
          <StoreRow key={store.location} store={store} />
        ))}
        <li className="entry">
          <span className="tile">
            <KeyRound />
          </span>
          <div className="grow">
            <p className="strong">Recovery phrase</p>
            <p className="aside wrap">
              {hasPhrase
                ? "Made. It brings everything back if every machine is lost"
                : "None yet. Without one, only your machines can open a store"}
            </p>
          </div>
          <button type="button" className="button" onClick={() => setDialog("phrase")}>
            {hasPhrase ? "Replace" : "Make a phrase"}
          </button>
        </li>
      </ul>
      <div className="store-actions">
        <button type="button" className="button" onClick={() => setDialog("add")}>
          Add a store
        </button>
        <button type="button" className="button" onClick={() => setDialog("recover")}>
          Recover with a phrase
        </button>
      </div>
      {(dialog === "add" || dialog === "recover") && (
        <StoreDialog
          node={node}
          purpose={dialog}
          onDone={() => setDialog(dialog === "add" && !hasPhrase ? "phrase" : null)}
          onClose={close}
        />
      )}
      {dialog === "phrase" && <PhraseDialog replace={hasPhrase} onClose={close} />}
    </section>
  );
}

function StoreRow({ store }: { store: StoreStatus }) {
  const [removing, setRemoving] = useState(false);
  const { name, location, error } = store;
  const sync = useMutation({ mutationFn: () => call({ type: "sync" }), onError: report });
  const remove = useMutation({ mutationFn: () => call({ type: "remove_store", name }) });
  return (
    <li className="entry">
      <span className="tile">{location.includes("://") ? <Cloud /> : <FolderSync />}</span>
      <div className="grow">
        <p className="truncate strong">{name}</p>
        <p className="aside wrap">{detail(store)}</p>
      </div>
      <span className="state">
        <span className={error ? "dot" : "dot online"} />
        {sync.isPending ? "Syncing" : state(store)}
      </span>
      <Menu align="end" trigger={<IconButton icon={Ellipsis} label={`Actions for ${name}`} />}>
        <MenuItem onClick={() => sync.mutate()}>Sync now</MenuItem>
        <MenuItem danger onClick={() => setRemoving(true)}>
          Stop using…
        </MenuItem>
      </Menu>
      {removing && (
        <Modal
          title={`Stop using ${name}?`}
          description="This machine no longer reads or writes it. Its files stay, and your other machines go on using them."
          busy={remove.isPending}
          cancellable
          onClose={() => setRemoving(false)}
          actions={
            <button
              type="button"
              className="button danger"
              disabled={remove.isPending}
              onClick={() => remove.mutate()}
            >
              {remove.isPending && <Spinner />}
              Stop using it
            </button>
          }
        >
          {remove.error && <Problem error={remove.error} />}
        </Modal>
      )}
    </li>
  );
}
