import { CircleAlert } from "lucide-react";
import type { Trouble } from "../api/types";
import { Sentence } from "../ui/Notices";

/** Why the agent cannot go on, and what to do. */
export function TroubleBanner({ trouble }: { trouble: Trouble | null }) {
  if (!trouble) return null;
  return (
    <div className="callout danger" role="alert">
      <CircleAlert />
      <div>
        <p>
          <Sentence text={trouble.message} />
        </p>
        {trouble.hint && (
          <p className="muted">
            <Sentence text={trouble.hint} />
          </p>
        )}
      </div>
    </div>
  );
}
