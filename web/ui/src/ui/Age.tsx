import { now } from "../lib/now";
import { useStore } from "../lib/store";
import { age } from "../lib/time.logic";

/** How long ago a time was, kept current, with the time itself on hover. */
export function Age({ at, long }: { at: string; long?: boolean }) {
  const time = Date.parse(at);
  const elapsed = useStore(now) - time;
  if (Number.isNaN(time)) return null;
  return (
    <time dateTime={at} onPointerEnter={({ currentTarget }) => (currentTarget.title = date(time))}>
      {age(elapsed, long ? "long" : "short")}
    </time>
  );
}

// Loading a calendar takes tens of milliseconds, which the first paint is spared.
function date(time: number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
