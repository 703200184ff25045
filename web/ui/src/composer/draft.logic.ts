// What a draft holds, and the ways in which text joins it.

/** The most characters in a message from the composer. */
export const MAX_TEXT = 50_000;

/** An attachment: its bytes are in this browser under `id`, or a conversation `holder` has them. */
export interface DraftFile {
  id: string;
  name: string;
  /** The media type of an image. */
  image?: string;
  holder?: string;
}

export interface Contents {
  text: string;
  files: readonly DraftFile[];
}

export const NOTHING: Contents = { text: "", files: [] };

export function isBlank({ text, files }: Contents): boolean {
  return files.length === 0 && !/\S/.test(text);
}

/** The parts one after another, a blank line between their texts. */
export function joined(parts: readonly Contents[]): Contents {
  return {
    text: parts.flatMap(({ text }) => text || []).join("\n\n"),
    files: parts.flatMap(({ files }) => files),
  };
}

/** `text`, then `quoted` as a block quote, then room to answer it. */
export function withQuote(text: string, quoted: string): string {
  const lines = quoted.trim().split("\n");
  const block = lines.map((line) => `> ${line}`.trimEnd()).join("\n");
  return `${text.trim() && `${text.trimEnd()}\n\n`}${block}\n\n`;
}

/** How many characters a text has, a surrogate pair being one. */
export function characters(text: string): number {
  return text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
}

/** Reads what was stored, which anything may have changed. */
export function parsed(json: string | null): Contents {
  try {
    const { text, files } = JSON.parse(json ?? "");
    return typeof text === "string" && Array.isArray(files) ? { text, files } : NOTHING;
  } catch {
    return NOTHING;
  }
}
