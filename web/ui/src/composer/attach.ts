// Copies files into a draft, and says why when it cannot.

import type { Model } from "../api/types";
import { report, tell } from "../ui/Toasts";
import { freeName, MAX_BYTES, MAX_FILES, mediaType } from "./attachments.logic";
import { keepBytes } from "./bytes";
import type { Draft } from "./drafts";

/** Reads the files now, as a screenshot's may be gone by the time the message is sent. */
export async function attach(draft: Draft, files: File[], model?: Model): Promise<void> {
  for (const read of await Promise.allSettled(files.map(copy))) {
    if (read.status === "rejected") report(read.reason);
    else add(draft, read.value);
  }
  dropUnseen(draft, model);
}

/** Takes the images out of a draft whose model is known not to see them, with a notice. */
export function dropUnseen(draft: Draft, model?: Model): void {
  const names = draft.contents.get().files.flatMap(({ name, image }) => (image ? name : []));
  if (model?.vision !== false || names.length === 0) return;
  draft.detach(({ image }) => image);
  tell(`${model.name} cannot see images, so pan left out ${names.join(", ")}.`);
}

interface Copy {
  name: string;
  type: string;
  url: string;
}

async function copy(file: File): Promise<Copy> {
  const name = file.name || "pasted";
  if (file.size > MAX_BYTES) throw new Error(`${name} is over 5 MB, so it was not attached.`);
  const bytes = await file.arrayBuffer().catch((cause) => {
    throw new Error(`${name} could not be read. A folder cannot be attached.`, { cause });
  });
  const type = mediaType(new Uint8Array(bytes));
  if (!type) throw new Error(`${name} is not an image, text or a PDF, so it was not attached.`);
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.addEventListener("loadend", resolve);
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
  return { name, type, url: String(reader.result) };
}

function add(draft: Draft, { name, type, url }: Copy): void {
  const { files } = draft.contents.get();
  if (files.length >= MAX_FILES)
    return report(new Error(`A message takes ${MAX_FILES} files, so ${name} was not attached.`));
  const id = crypto.randomUUID();
  keepBytes(id, url).catch(() => tell(`${name} is attached, but will not outlast a reload.`));
  const taken = files.map((file) => file.name);
  const image = type.startsWith("image/") ? type : undefined;
  draft.edit({ files: [...files, { id, name: freeName(name, taken), image }] });
}
