import { useLive } from "../api/live";
import { later } from "../lib/later";

const Pending = later(async () => (await import("./Pending")).Pending);

/** The run and the deferred resumes, if there are any. A read-only copy is not `actionable`. */
export function Shelf({ id, actionable }: { id: string; actionable: boolean }) {
  const pending = useLive(id, ({ run, resumes }) => ({ run, resumes }));
  if (!pending || (!pending.run && pending.resumes.length === 0)) return null;
  return <Pending id={id} actionable={actionable} {...pending} />;
}
