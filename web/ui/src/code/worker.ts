// Highlights away from the page's thread, where no input can delay a keystroke.

import hljs from "highlight.js/lib/common";
import { linesOf } from "./tokens.logic";

addEventListener("message", ({ data, ports }: MessageEvent<[string, string]>) => {
  const [code, language] = data;
  const known = hljs.getLanguage(language) !== undefined;
  ports[0]?.postMessage(known ? linesOf(hljs.highlight(code, { language }).value) : null);
});
