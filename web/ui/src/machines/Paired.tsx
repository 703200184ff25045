import type { Peer } from "../api/types";
import { Offer } from "../remote/Access";
import { Modal } from "../ui/Modal";

/** The last step of either side of a pairing. */
export function Paired({ peer, onClose }: { peer: Peer; onClose: () => void }) {
  return (
    <Modal
      title={`Paired with ${peer.name}`}
      description={
        peer.keeper
          ? "It is a keeper: it stores what is shared and relays between your machines, and has no key."
          : "Its conversations appear here as they arrive, newest first, and it receives the ones shared from here."
      }
      onClose={onClose}
      actions={
        <button type="button" className="button primary" onClick={onClose}>
          Done
        </button>
      }
    >
      <Offer peer={peer.id} />
    </Modal>
  );
}
