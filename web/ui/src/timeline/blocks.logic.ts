// Cuts growing Markdown where what follows cannot change what came before.

const FENCE = /^\s*(?:(?:[-+*]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})(.*)/;
const BULLET = /^(?:[-+*]|\d+[.)])(?:\s|$)/;
const DEFINITION = /^ {0,3}\[[^\]\n]+\]:/;

export interface Block {
  start: number;
  text: string;
}

/** Parts that, drawn one after another, look as the whole does. */
export function blocksOf(markdown: string): Block[] {
  const starts = [0];
  let [at, fence, blank, list] = [0, "", false, false];
  for (const line of markdown.split("\n")) {
    const [, marks = "", after = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marks.startsWith(fence) && !after.trim()) fence = "";
    } else {
      // A link's definition serves every block.
      if (DEFINITION.test(line)) return [{ start: 0, text: markdown }];
      const bullet = BULLET.test(line.trimStart());
      if (blank && /^\S/.test(line) && !(list && bullet)) {
        starts.push(at);
        list = false;
      }
      list ||= bullet;
      fence = marks;
    }
    blank = !line.trim();
    at += line.length + 1;
  }
  return starts.map((start, index) => ({ start, text: markdown.slice(start, starts[index + 1]) }));
}

/** The code of a block that is one plain fence, open or closed, and so needs no parser. */
export function fenced(block: string): { code: string; language?: string } | undefined {
  const [, language, code] = /^```([\w+#-]*)\n(.*?)(?:\n```\s*|\n`{0,2})?$/s.exec(block) ?? [];
  if (code === undefined || code.includes("```")) return undefined;
  return { code, language: language || undefined };
}
