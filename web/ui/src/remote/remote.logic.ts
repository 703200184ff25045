// The words and shapes of remote control.

import type { Peer } from "../api/types";

/** The other machines that run agents. */
export function workers(peers: Peer[]): Peer[] {
  return peers.filter(({ keeper }) => !keeper);
}

/** Why a machine cannot be controlled from here, if it cannot. */
export function obstacle({ online, controllable }: Peer): string | undefined {
  if (controllable) return undefined;
  return online ? "Needs pan remote allow there" : "Offline";
}

/** A QR code's dark modules as one SVG path, a unit each. */
export function qrPath(rows: string[]): string {
  const runs = rows.flatMap((row, y) =>
    [...row.matchAll(/#+/g)].map(
      ({ index, 0: { length } }) => `M${index} ${y}h${length}v1h-${length}z`,
    ),
  );
  return runs.join("");
}
