// The bytes of drafts' attachments, as `data:` URLs, in the browser's database.

import { createStore, delMany, get, set } from "idb-keyval";
import { call } from "../api/client";
import type { Message } from "../api/types";
import { inertFile } from "../lib/address.logic";
import type { Contents, DraftFile } from "./draft.logic";

const database = createStore("pan", "attachments");

/** Holds them too where the database is full or turned off. */
const held = new Map<string, string>();

/** Rejects if they will last only as long as the page. */
export function keepBytes(id: string, url: string): Promise<void> {
  held.set(id, url);
  return set(id, url, database);
}

export async function readBytes({ id, name, holder }: DraftFile): Promise<string> {
  if (holder) return call({ type: "attachment", id: holder, name }).then(inertFile);
  const url = held.get(id) ?? (await get<string>(id, database));
  if (!url) throw new Error(`This browser no longer has ${name}. Attach it again.`);
  return url;
}

export function dropBytes(files: readonly DraftFile[]): void {
  if (files.length === 0) return;
  const ids = files.map(({ id }) => id);
  for (const id of ids) held.delete(id);
  delMany(ids, database).catch(() => null);
}

/** A draft as the node takes it, for the conversation `to` or for a new one. */
export async function messageOf({ text, files }: Contents, to?: string): Promise<Message> {
  const attachments = files.map(async (file) => {
    if (to && file.holder === to) return { name: file.name };
    const url = await readBytes(file);
    return { name: file.name, data: url.slice(url.indexOf(",") + 1) };
  });
  return { text, attachments: await Promise.all(attachments) };
}
