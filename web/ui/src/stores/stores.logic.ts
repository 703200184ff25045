// What the Machines page says of stores, and what it makes of a typed place or phrase.

import type { StoreAccess, StoreStatus } from "../api/types";
import { count, size } from "../lib/text.logic";

export const WORDS = 24;

/** A place as it is typed; the other fields count only for a bucket. */
export interface Place {
  location: string;
  endpoint: string;
  region: string;
  keyId: string;
  secret: string;
}

export const nowhere: Place = { location: "", endpoint: "", region: "", keyId: "", secret: "" };

export function isBucket({ location }: Place): boolean {
  return location.includes("://");
}

/** What to send, or null while something is missing. */
export function access(place: Place): StoreAccess | null {
  const bucket = isBucket(place);
  const given = (text: string) => (bucket && text.trim()) || null;
  const [location, key_id, secret] = [
    place.location.trim(),
    given(place.keyId),
    given(place.secret),
  ];
  if (!location || (bucket && !(key_id && secret))) return null;
  const [endpoint, region] = [given(place.endpoint), given(place.region)];
  return { location, endpoint, region, key_id, secret, token: null };
}

export function state({ error, busy, waiting, illegible }: StoreStatus): string {
  if (error) return "Not reachable";
  if (busy) return "Syncing";
  return waiting + illegible.length > 0 ? "Waiting" : "In step";
}

export function detail({ location, bytes, waiting, illegible }: StoreStatus): string {
  const parts = [location];
  if (bytes > 0) parts.push(size(bytes));
  if (waiting > 0) parts.push(`${count(waiting, "save")} not whole yet`);
  if (illegible.length > 0) parts.push(`${count(illegible.length, "file")} late or damaged`);
  return parts.join(" · ");
}

/** How many words some text has, without its numbering. */
export function countWords(text: string): number {
  return text.match(/\p{L}[\p{L}\p{N}]*/gu)?.length ?? 0;
}
