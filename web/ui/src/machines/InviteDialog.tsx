import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { call } from "../api/client";
import type { Invitation, Status } from "../api/types";
import { countdown } from "../lib/time.logic";
import { Command, CopyButton } from "../ui/Copy";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { joinLine } from "./machines.logic";
import { Paired } from "./Paired";
import { Review } from "./Sharing";

/** Shows what will be shared, then a code, then the machine that used it. */
export function InviteDialog({ node, onClose }: { node: Status; onClose: () => void }) {
  const [before] = useState(() => new Set(node.peers.map(({ id }) => id)));
  const [invitation, setInvitation] = useState<Invitation | null>(null);
  const invite = useMutation({
    mutationFn: () => call({ type: "invite" }),
    onSuccess: setInvitation,
  });
  if (!invitation || invite.error) {
    return (
      <Review
        node={node}
        title="Invite a machine"
        next="Make a code"
        busy={invite.isPending}
        onNext={() => invite.mutate()}
        onClose={onClose}
      >
        {invite.error && <Problem error={invite.error} />}
      </Review>
    );
  }
  const joined = node.peers.find(({ id }) => !before.has(id));
  if (joined) return <Paired peer={joined.name} onClose={onClose} />;
  return <Code invitation={invitation} onRenew={() => invite.mutate()} onClose={onClose} />;
}

function Code({
  invitation,
  onRenew,
  onClose,
}: {
  invitation: Invitation;
  onRenew: () => void;
  onClose: () => void;
}) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const left = Date.parse(invitation.expires_at) - now;
  const others = invitation.addresses.slice(1);
  return (
    <Modal
      title="Invite a machine"
      description="On the other machine, open Machines and choose Join with a code. The code works once."
      onClose={onClose}
      actions={
        <>
          <span className="state grow">
            {left > 0 && <Spinner />}
            {left > 0 ? `Waiting. Expires in ${countdown(left)}` : "This code has expired"}
          </span>
          <button
            type="button"
            className={left > 0 ? "button" : "button primary"}
            onClick={onRenew}
          >
            New code
          </button>
        </>
      }
    >
      <div className="pairing-code" data-expired={left <= 0}>
        <output aria-label="Code">{invitation.code}</output>
        <CopyButton text={invitation.code} label="Copy code" />
      </div>
      <p className="muted">Or run this in a terminal there:</p>
      <Command line={joinLine(invitation)} />
      {others.length > 0 && (
        <p className="aside wrap">This machine is also at {others.join(", ")}.</p>
      )}
    </Modal>
  );
}
