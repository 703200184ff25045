// Lines of coloured pieces, read from highlight.js's markup so that none of it reaches the page.

/** A piece of a line, where in the line it starts, and its class if it has a colour. */
export interface Token {
  start: number;
  text: string;
  kind?: string;
}

export type Line = readonly Token[];

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'" };

/** Each line's tokens; of nested classes, the innermost holds. */
export function linesOf(markup: string): Line[] {
  let [line, start]: [Token[], number] = [[], 0];
  const lines = [line];
  const kinds: string[] = [];
  for (const [part, opened] of markup.matchAll(/<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
    if (opened !== undefined) kinds.push(opened);
    else if (part === "</span>") kinds.pop();
    else if (part === "\n") {
      [line, start] = [[], 0];
      lines.push(line);
    } else {
      const text = part.replace(/&([^;]+);/g, (whole, name: string) => ENTITIES[name] ?? whole);
      line.push({ start, text, kind: kinds.at(-1) });
      start += text.length;
    }
  }
  return lines;
}
