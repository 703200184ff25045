// Colours for code. The highlighter is fetched when the first code is shown.

import { replaceEqualDeep } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Line } from "./tokens.logic";

/** Longer code stays plain. */
const LONGEST = 200_000;
/** How many answers are kept, so that code which scrolls back into view is coloured at once. */
const KEPT = 64;

interface Coloured {
  code: string;
  lines: readonly Line[];
}

/**
 * The coloured lines of `code`: none at first, and only the first ones just after it has grown.
 *
 * `language` is a name or a file's extension. A line that has not changed keeps its identity.
 */
export function useHighlight(code: string, language: string | undefined): readonly Line[] {
  const [last, setLast] = useState(() => answers.get(`${language} ${code}`));
  useEffect(() => {
    if (!language || code.length > LONGEST) return undefined;
    let wanted = true;
    queue = queue.then(async () => {
      const next = wanted && (await highlight(code, language));
      return next && setLast((before) => replaceEqualDeep(before, next));
    });
    return () => void (wanted = false);
  }, [code, language]);
  if (!last || !code.startsWith(last.code)) return [];
  return last.code === code ? last.lines : last.lines.slice(0, -1);
}

const answers = new Map<string, Coloured>();
let queue: Promise<unknown> = Promise.resolve();
let worker: Worker | undefined;

async function highlight(code: string, language: string): Promise<Coloured | undefined> {
  const key = `${language} ${code}`;
  const lines = answers.get(key)?.lines ?? (await ask(code, language));
  if (!lines) return undefined;
  answers.set(key, { code, lines });
  if (answers.size > KEPT) answers.delete(answers.keys().next().value!);
  return { code, lines };
}

function ask(code: string, language: string): Promise<Line[] | null> {
  const asked = (worker ??= new Worker(new URL("./worker.ts", import.meta.url)));
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    const settle = (lines: Line[] | null) => {
      asked.removeEventListener("error", fail);
      port1.close();
      resolve(lines);
    };
    // It did not load, as while the node is away: the next code tries again.
    const fail = () => {
      asked.terminate();
      worker = undefined;
      settle(null);
    };
    asked.addEventListener("error", fail);
    port1.addEventListener("message", ({ data }) => settle(data));
    port1.start();
    asked.postMessage([code, language], [port2]);
  });
}
