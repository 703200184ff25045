import { Store, useStore } from "../lib/store";
import { age } from "../lib/time.logic";

const now = new Store(Date.now());
setInterval(() => now.set(Date.now()), 20_000);

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** How long ago a time was, kept current, with the time itself on hover. */
export function Age({ at, long }: { at: string; long?: boolean }) {
  const time = Date.parse(at);
  const elapsed = useStore(now) - time;
  if (Number.isNaN(time)) return null;
  return (
    <time dateTime={at} title={dates.format(time)}>
      {age(elapsed, long ? "long" : "short")}
    </time>
  );
}
