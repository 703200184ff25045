// Which addresses from data the page may link to or load.

export function isWebAddress(address: string): boolean {
  return /^https?:\/\//i.test(address) && URL.canParse(address);
}

/** A transcript may link to the web and to mail, never to a script or to this origin's paths. */
export function isSafeLink(address: string): boolean {
  return isWebAddress(address) || /^mailto:/i.test(address);
}

/** The address of a file, if it holds the bytes itself and their type cannot run a script. */
export function inertFile(address: string): string {
  const inert = /^data:(image\/(png|jpeg|gif|webp)|text\/plain|application\/octet-stream)[;,]/;
  if (!inert.test(address)) throw new Error("The node sent the file in a form that is not safe.");
  return address;
}
