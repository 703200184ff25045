// The times that a conversation can be snoozed until, on the user's own clock.

const MORNING = 9;
const EVENING = 18;

export function snoozeChoices(now: Date): { label: string; until: Date }[] {
  const at = (days: number, hour: number) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, hour);
  const toMonday = 7 - ((now.getDay() + 6) % 7);
  return [
    { label: "In an hour", until: new Date(now.getTime() + 3_600_000) },
    { label: "This evening", until: at(0, EVENING) },
    { label: "Tomorrow", until: at(1, MORNING) },
    { label: "Next week", until: at(toMonday, MORNING) },
  ].filter(({ until }) => until > now);
}

/** A time within about a week, such as "Mon 9:00 AM". */
export function soon(time: Date): string {
  return time.toLocaleString(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });
}
