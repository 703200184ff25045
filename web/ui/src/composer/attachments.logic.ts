// Which files a message can carry, judged by their first bytes.

export const MAX_BYTES = 5 * 2 ** 20;
export const MAX_FILES = 8;

const IMAGES = [
  { type: "image/png", start: /^\x89PNG\r\n/, name: /\.png$/i },
  { type: "image/jpeg", start: /^\xff\xd8\xff/, name: /\.jpe?g$/i },
  { type: "image/gif", start: /^GIF8[79]a/, name: /\.gif$/i },
  { type: "image/webp", start: /^RIFF.{4}WEBP/s, name: /\.webp$/i },
];

/** The file's media type, or null if it is no image, PDF or text. */
export function mediaType(bytes: Uint8Array): string | null {
  const head = bytes.subarray(0, 8192);
  const start = String.fromCharCode(...head.subarray(0, 12));
  const image = IMAGES.find((kind) => kind.start.test(start));
  if (image) return image.type;
  if (start.startsWith("%PDF-")) return "application/pdf";
  // Logs hold tabs, line ends, backspaces and terminal escapes; other control bytes are rare in text.
  const odd = head.filter((byte) => byte < 7 || (byte > 13 && byte < 32 && byte !== 27));
  return head.includes(0) || odd.length > head.length / 100 ? null : "text/plain";
}

/** The media type of an image, going by its name. */
export function imageTypeOf(name: string): string | undefined {
  return IMAGES.find((kind) => kind.name.test(name))?.type;
}

/** `name`, or the like of it with a number if that is taken: every pasted image has the same. */
export function freeName(name: string, taken: readonly string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++)
    free = name.replace(/(?<=.)(\.[^.]*)?$/, `-${number}$&`);
  return free;
}
