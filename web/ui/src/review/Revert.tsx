// Reverting to before a turn, and undoing that.

import { useMutation, useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import type { Reverted } from "../api/types";
import { count, grouped } from "../lib/text.logic";
import { Modal } from "../ui/Modal";
import { Callout, Loading, Problem, Sentence } from "../ui/Notices";
import { report, tell } from "../ui/Toasts";
import { visible } from "./lines.logic";

const MOST_FILES = 12;

interface Props {
  id: string;
  turn: number;
  onClose: () => void;
}

/** Shows what a revert would change, and then does it. */
export function RevertDialog({ id, turn, onClose }: Props) {
  const request = { type: "revert", id, turn, undo: false } as const;
  const plan = useQuery({
    queryKey: ["changes", id, request],
    queryFn: () => call({ ...request, dry_run: true }),
    gcTime: 0,
  });
  const revert = useMutation({
    mutationFn: () => call({ ...request, dry_run: false }),
    onSuccess: (done) => {
      const undo = { label: "Undo", run: () => undoRevert(id, turn) };
      tell(`Reverted ${count(done.files.length, "file")}.${leftOut(done)}`, undo);
      onClose();
    },
  });
  const { files = [], warnings = [], notes = [] } = plan.data ?? {};
  const error = revert.error ?? (revert.isPending ? null : plan.error);
  return (
    <Modal
      title={`Revert to before turn ${turn}`}
      description="This also takes back later turns and your own edits since. The files are saved first, so you can undo it. Commits and ignored files stay."
      busy={revert.isPending}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="button"
          className={`button ${warnings.length > 0 ? "danger" : "primary"}`}
          disabled={files.length === 0 || plan.isError || revert.isPending}
          onClick={() => revert.mutate()}
        >
          {warnings.length > 0 ? "Revert anyway" : "Revert"}
        </button>
      }
    >
      {plan.isPending && <Loading />}
      {error && <Problem error={error} retry={plan.isError ? plan.refetch : undefined} />}
      {[...warnings, ...notes].map((text) => (
        <Callout key={text} warning={warnings.includes(text)}>
          <Sentence text={text} />
        </Callout>
      ))}
      {plan.data && (
        <Names names={files} none="The files are already as they were before this turn." />
      )}
    </Modal>
  );
}

/** The first of some files or commits, in a dialog. */
export function Names({ names, none }: { names: readonly string[]; none: string }) {
  return (
    <ul className="names">
      {[...names.slice(0, MOST_FILES).entries()].map(([at, name]) => (
        <li key={at} className="truncate">
          {visible(name)}
        </li>
      ))}
      {names.length === 0 && <li className="muted">{none}</li>}
      {names.length > MOST_FILES && (
        <li className="muted">and {grouped(names.length - MOST_FILES)} more</li>
      )}
    </ul>
  );
}

export async function undoRevert(id: string, turn: number): Promise<void> {
  const undone = await call({ type: "revert", id, turn, undo: true, dry_run: false }).catch(report);
  if (undone) tell(`Brought back ${count(undone.files.length, "file")}.${leftOut(undone)}`);
}

function leftOut({ spared }: Reverted): string {
  if (spared.length === 0) return "";
  const names = spared.slice(0, 3).join(", ") + (spared.length > 3 ? ", …" : "");
  return ` Left as they are, having been edited meanwhile: ${names}`;
}
