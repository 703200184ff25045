import "./machines.css";

import { Monitor } from "lucide-react";
import { useState } from "react";
import type { Status } from "../api/types";
import { count } from "../lib/text.logic";
import { Callout, Sentence } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { InviteDialog } from "./InviteDialog";
import { JoinDialog } from "./JoinDialog";
import { safety } from "./machines.logic";
import { Sharing } from "./Sharing";

/** This machine and its peers, pairing, and what is shared. */
export function MachinesPage({ node }: { node: Status }) {
  const [dialog, setDialog] = useState<"invite" | "join" | null>(null);
  const close = () => setDialog(null);
  return (
    <>
      <PageHeader title="Machines">
        <h1 className="grow">Machines</h1>
        <button type="button" className="button" onClick={() => setDialog("join")}>
          Join with a code
        </button>
        <button type="button" className="button primary" onClick={() => setDialog("invite")}>
          Invite
        </button>
      </PageHeader>
      <div className="sheet">
        {node.warnings.map((warning) => (
          <Callout key={warning} warning>
            <Sentence text={warning} />
          </Callout>
        ))}
        <section>
          <h2>Your machines</h2>
          <p className="muted">{safety(node)}</p>
          <ul className="card" aria-label="Machines">
            <Machine
              name={node.machine}
              detail={`${count(node.conversations, "conversation")} · listening on ${node.listen}`}
              state="This machine"
            />
            {node.peers.map(({ id, name, online, address }) => (
              <Machine
                key={id}
                name={name}
                detail={
                  online
                    ? `Connected${address ? ` from ${address}` : ""}`
                    : "Its conversations can still be read and continued here"
                }
                state={online ? "Online" : "Offline"}
              />
            ))}
          </ul>
        </section>
        <section>
          <h2>Shared from this machine</h2>
          <p className="muted">
            A project that is kept back works as usual here, and nothing of it is sent.
          </p>
          <Sharing />
        </section>
      </div>
      {dialog === "invite" && <InviteDialog node={node} onClose={close} />}
      {dialog === "join" && <JoinDialog node={node} onClose={close} />}
    </>
  );
}

function Machine({
  name,
  detail,
  state,
}: {
  name: string;
  detail: string;
  state: "This machine" | "Online" | "Offline";
}) {
  return (
    <li className="entry">
      <span className="tile">
        <Monitor />
      </span>
      <div className="grow">
        <p className="truncate strong">{name}</p>
        <p className="aside truncate">{detail}</p>
      </div>
      <span className="state">
        <span className={state === "Offline" ? "dot" : "dot online"} />
        {state}
      </span>
    </li>
  );
}
