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

interface Props {
  node: Status;
  /** The code is for a keeper. `turn` has the keeper show a code instead. */
  keeper?: { turn: () => void };
  onClose: () => void;
}

/** Shows what will be shared, then a code, then the machine that used it. */
export function InviteDialog({ node, keeper, onClose }: Props) {
  const [before] = useState(() => new Set(node.peers.map(({ id }) => id)));
  const [invitation, setInvitation] = useState<Invitation | null>(null);
  const invite = useMutation({
    mutationFn: () => call({ type: "invite", keeper: Boolean(keeper) }),
    onSuccess: setInvitation,
  });
  if (!invitation || invite.error) {
    return (
      <Review
        node={node}
        title={keeper ? "Invite a keeper" : "Invite a machine"}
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
  if (joined) return <Paired peer={joined} onClose={onClose} />;
  return (
    <Code
      invitation={invitation}
      keeper={keeper}
      onRenew={() => invite.mutate()}
      onClose={onClose}
    />
  );
}

function Code({
  invitation,
  keeper,
  onRenew,
  onClose,
}: {
  invitation: Invitation;
  keeper: Props["keeper"];
  onRenew: () => void;
  onClose: () => void;
}) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const left = Date.parse(invitation.expires_at) - now;
  const [relay] = invitation.relays;
  const others = invitation.addresses.slice(1);
  return (
    <Modal
      title={keeper ? "Invite a keeper" : "Invite a machine"}
      description={`${keeper ? "The keeper never gets the key." : "On the other machine, open Machines and choose Join with a code."} The code works once.`}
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
      <p className="muted">
        {keeper ? "Run these on the keeper:" : "Or run this in a terminal there:"}
      </p>
      {keeper && <Command line="pan up --keeper" />}
      <Command line={joinLine(invitation)} />
      {others.length > 0 && (
        <p className="aside wrap">This machine is also at {others.join(", ")}.</p>
      )}
      {relay?.address && (
        <>
          <p className="muted">If it cannot reach this machine, it can go through {relay.name}:</p>
          <Command line={joinLine({ code: invitation.code, addresses: [relay.address] })} />
        </>
      )}
      {keeper && (
        <div className="card entry">
          <p className="aside wrap grow">If the keeper cannot reach this machine, as behind NAT</p>
          <button type="button" className="button" onClick={keeper.turn}>
            Join it from here
          </button>
        </div>
      )}
    </Modal>
  );
}
