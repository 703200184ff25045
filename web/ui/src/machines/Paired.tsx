import { Modal } from "../ui/Modal";

/** The last step of either side of a pairing. */
export function Paired({ peer, onClose }: { peer: string; onClose: () => void }) {
  return (
    <Modal
      title={`Paired with ${peer}`}
      description="Its conversations appear here as they arrive, newest first, and it receives the ones shared from here."
      onClose={onClose}
      actions={
        <button type="button" className="button primary" onClick={onClose}>
          Done
        </button>
      }
    />
  );
}
