import "./machines.css";

import { useState } from "react";
import type { Status } from "../api/types";
import { Storage } from "../keeping/Storage";
import { Access } from "../remote/Access";
import { Phone } from "../remote/Phone";
import { Stores } from "../stores/Stores";
import { Callout, Sentence } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { Checks } from "./Checks";
import { InviteDialog } from "./InviteDialog";
import { JoinDialog } from "./JoinDialog";
import { safety } from "./machines.logic";
import { Members } from "./Members";
import { Reach } from "./Reach";

/** This machine and its peers, pairing, and what is shared. */
export function MachinesPage({ node }: { node: Status }) {
  const [dialog, setDialog] = useState<"invite" | "join" | null>(null);
  const close = () => setDialog(null);
  return (
    <>
      <PageHeader title="Machines">
        <h1 className="grow">Machines</h1>
        {!node.keeper && (
          <>
            <button type="button" className="button" onClick={() => setDialog("join")}>
              Join with a code
            </button>
            <button type="button" className="button primary" onClick={() => setDialog("invite")}>
              Invite
            </button>
          </>
        )}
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
          <Members node={node} />
        </section>
        <Access node={node} />
        {!node.keeper && <Reach node={node} />}
        {!node.keeper && <Stores node={node} />}
        {!node.keeper && <Storage />}
        <Phone />
        <Checks />
      </div>
      {dialog === "invite" && <InviteDialog node={node} onClose={close} />}
      {dialog === "join" && <JoinDialog node={node} onClose={close} />}
    </>
  );
}
