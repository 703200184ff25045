// Comments on lines, and the message that takes them to the agent.

export interface Comment {
  /** The file, its content and the line, so that it shows in every diff that has that very line. */
  key: string;
  path: string;
  line: number;
  /** The line is one that was removed. */
  removed: boolean;
  code: string;
  text: string;
}

const MOST_CODE = 300;

/** Those that say something, in the order of the code. */
export function written(comments: readonly Comment[]): Comment[] {
  return comments
    .filter(({ text }) => text.trim())
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
}

export function placeOf({ path, line, removed }: Comment): string {
  return `${path}:${line}${removed ? " (a removed line)" : ""}`;
}

export function reviewMessage(comments: readonly Comment[], summary: string): string {
  const parts = written(comments).map((comment) => {
    const code = [...comment.code.trim()].slice(0, MOST_CODE).join("");
    return `${placeOf(comment)}\n> ${code}\n\n${comment.text.trim()}`;
  });
  const opening = "I have reviewed the changes. Please address these comments.";
  return [opening, summary.trim(), ...parts].filter(Boolean).join("\n\n");
}
