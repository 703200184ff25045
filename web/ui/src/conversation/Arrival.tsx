import { ArrowDownToLine, X } from "lucide-react";
import { useStore } from "../lib/store";
import { Command } from "../ui/Copy";
import { IconButton } from "../ui/IconButton";
import { Sentence } from "../ui/Notices";
import { arrival, dismissArrival } from "./arrivals";

/** Says what Continue here did, above the composer that it ended in. */
export function Arrival({ id }: { id: string }) {
  const arrived = useStore(arrival);
  if (arrived?.id !== id) return null;
  return (
    <div className="callout arrival">
      <ArrowDownToLine />
      <div>
        <output>{arrived.summary}</output>
        {arrived.notes.map((note) => (
          <p key={note} className="muted">
            <Sentence text={note} />
          </p>
        ))}
        <details>
          <summary>Use your own terminal instead</summary>
          <Command line={arrived.shell} />
        </details>
      </div>
      <IconButton icon={X} label="Dismiss" onClick={() => dismissArrival(id)} />
    </div>
  );
}
