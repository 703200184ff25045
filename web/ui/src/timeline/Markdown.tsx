// Markdown from a transcript, which is hostile: HTML stays text, and nothing is ever fetched.

import "./markdown.css";

import { ImageOff } from "lucide-react";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { clean } from "../lib/text.logic";
import { Boundary } from "../ui/Boundary";
import { CopyButton } from "../ui/Copy";
import { safeLink } from "./timeline.logic";

/** Longer text would take too long to parse, and is shown as it is. */
const LONGEST = 100_000;

const plugins = [[remarkGfm, { singleTilde: false }]] satisfies Parameters<
  typeof ReactMarkdown
>[0]["remarkPlugins"];

const components: Components = {
  a: ({ href, children }) =>
    safeLink(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      <span className="dead-link" title={href}>
        {children}
      </span>
    ),
  img: ({ src, alt }) => (
    <span className="chip" title={`Not loaded: ${src}`}>
      <ImageOff />
      {alt || "image"}
    </span>
  ),
  pre: ({ node, children }) => {
    const code = node?.children[0];
    const text = code?.type === "element" ? code.children[0] : undefined;
    return (
      <div className="code-block">
        <pre>{children}</pre>
        {text?.type === "text" && <CopyButton text={text.value.trimEnd()} label="Copy code" />}
      </div>
    );
  },
  table: ({ children }) => (
    <div className="table-block">
      <table>{children}</table>
    </div>
  ),
};

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const source = clean(text);
  const plain = <div className="plain">{source}</div>;
  if (source.length > LONGEST) return plain;
  return (
    <Boundary fallback={() => plain}>
      <div className="markdown">
        <ReactMarkdown remarkPlugins={plugins} components={components}>
          {source}
        </ReactMarkdown>
      </div>
    </Boundary>
  );
});
