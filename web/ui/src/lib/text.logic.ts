// Text as the page shows it.

import stripAnsi from "strip-ansi";
import type { Harness } from "../api/types";

/** The key of the project of conversations that have none. */
export const NO_PROJECT = "folder:";

export const agentNames: Record<Harness, string> = {
  "claude-code": "Claude Code",
  codex: "Codex",
  pi: "Pi",
  opencode: "OpenCode",
};

/** Removes terminal escapes, control characters and the marks that reorder a line. */
export function clean(text: string): string {
  return stripAnsi(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** The first line that holds anything. */
export function firstLine(text: string): string {
  return /\S.{0,200}/u.exec(clean(text))?.[0].trimEnd() ?? "";
}

/** A whole number, such as "1,200". The first use of `Intl` loads a locale, which delays a paint. */
export function grouped(number: number): string {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A number with its noun, such as "1,200 prompts". */
export function count(number: number, noun: string): string {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** A size in decimal units. */
export function size(bytes: number): string {
  const units = ["B", "KB", "MB", "GB", "TB"];
  let value = bytes;
  while (value >= 999.5 && units.length > 1) {
    value /= 1000;
    units.shift();
  }
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${units[0]}`;
}

/** A project's key in words: its remote or its folder. */
export function whereabouts(key: string): string {
  return key.startsWith("commit:") ? `no remote, ${key.slice(7, 14)}` : key.replace(/^folder:/, "");
}

/** One word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
