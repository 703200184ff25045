// A conversation's title and issue, as a file name, a quotation or a link.

import { isWebAddress } from "../lib/address.logic";

const QUOTED = 40;

export function fileName(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["conversation"];
  return words.join("-").slice(0, 60).toWellFormed();
}

export function quoted(title: string): string {
  const start = title.slice(0, QUOTED).toWellFormed().trimEnd();
  return `“${start}${title.length > QUOTED ? "…" : ""}”`;
}

/** A short label for an issue, and its address if it is a web address. */
export function issueLink(issue: string): { label: string; href?: string } {
  if (!isWebAddress(issue)) return { label: issue };
  const { href, hostname, pathname } = new URL(issue);
  const [, number, key] = /\/issues\/(\d+)|\/([A-Z][A-Z\d]*-\d+)/.exec(pathname) ?? [];
  return { label: number ? `#${number}` : (key ?? hostname), href };
}
