// Ways to join machines that cannot reach each other, or are never on together.

import { Server, SquareTerminal } from "lucide-react";
import { useState } from "react";
import type { Status } from "../api/types";
import { openShell } from "../terminal/shells";
import { FormDialog } from "../ui/FormDialog";
import { Switch } from "../ui/Switch";
import { InviteDialog } from "./InviteDialog";
import { Field, JoinDialog } from "./JoinDialog";
import { addLine } from "./machines.logic";

export function Reach({ node }: { node: Status }) {
  const [dialog, setDialog] = useState<"invite" | "join" | "ssh" | null>(null);
  const close = () => setDialog(null);
  return (
    <section>
      <h2>Across networks</h2>
      <p className="muted">For machines that cannot reach each other, or are never on together.</p>
      <ul className="card" aria-label="Ways across networks">
        <li className="entry">
          <span className="tile">
            <Server />
          </span>
          <div className="grow">
            <p className="strong">Keeper</p>
            <p className="aside wrap">A server or NAS that stores and relays, without the key</p>
          </div>
          <button type="button" className="button" onClick={() => setDialog("invite")}>
            Invite a keeper
          </button>
        </li>
        <li className="entry">
          <span className="tile">
            <SquareTerminal />
          </span>
          <div className="grow">
            <p className="strong">SSH host</p>
            <p className="aside wrap">Any machine with pan that your ssh can log in to</p>
          </div>
          <button type="button" className="button" onClick={() => setDialog("ssh")}>
            Add an SSH host
          </button>
        </li>
      </ul>
      {dialog === "invite" && (
        <InviteDialog node={node} keeper={{ turn: () => setDialog("join") }} onClose={close} />
      )}
      {dialog === "join" && <JoinDialog node={node} keeper onClose={close} />}
      {dialog === "ssh" && <SshDialog onClose={close} />}
    </section>
  );
}

/** The command runs in a shell, where ssh can ask for a password or about a host's key. */
function SshDialog({ onClose }: { onClose: () => void }) {
  const [host, setHost] = useState("");
  const [keeper, setKeeper] = useState(true);
  const command = addLine(host, keeper);
  const connect = () => {
    if (!command) return;
    onClose();
    void openShell({ command });
  };
  return (
    <FormDialog
      title="Add an SSH host"
      description="A terminal opens, in which you choose what to share and answer ssh's questions."
      button="Connect"
      ready={Boolean(command)}
      onSubmit={connect}
      onClose={onClose}
    >
      <Field label="Host" placeholder="user@host" value={host} onChange={setHost} />
      <output className="aside wrap">
        {host.trim() && !command
          ? "That is not a host for ssh. Options such as the port belong in ~/.ssh/config."
          : "Name it as you do to ssh. It needs pan installed."}
      </output>
      <div className="card entry">
        <div className="grow">
          <p className="strong">Make it a keeper</p>
          <p className="aside wrap">
            {keeper
              ? "It stores and relays, and cannot read anything."
              : "It gets the key, and can read and continue every conversation."}
          </p>
        </div>
        <Switch label="Make it a keeper" checked={keeper} onChange={setKeeper} />
      </div>
    </FormDialog>
  );
}
