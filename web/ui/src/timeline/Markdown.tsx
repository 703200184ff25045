// Markdown from a transcript, which is hostile: HTML stays text, and nothing is ever fetched.

import "./markdown.css";

import { ImageOff } from "lucide-react";
import { memo, useDeferredValue, useState } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Code } from "../code/Code";
import { isSafeLink } from "../lib/address.logic";
import { clean } from "../lib/text.logic";
import { PullAnchor } from "../pulls/PullAnchor";
import { Boundary } from "../ui/Boundary";
import { blocksOf, fenced } from "./blocks.logic";

/** Longer text would take too long to parse, and is shown as it is. */
const LONGEST = 100_000;

const plugins = [[remarkGfm, { singleTilde: false }], () => cleanTree] satisfies Parameters<
  typeof ReactMarkdown
>[0]["remarkPlugins"];

interface Syntax {
  type: string;
  value?: string;
  alt?: string | null;
  children?: Syntax[];
}

/** A reference such as `&#x202e;` becomes its character only as it is parsed. */
function cleanTree(node: Syntax): void {
  node.value &&= clean(node.value);
  node.alt &&= clean(node.alt);
  node.children?.forEach(cleanTree);
}

const components: Components = {
  a: ({ href = "", children }) =>
    isSafeLink(href) ? (
      <PullAnchor href={href}>
        <a href={href} title={href} target="_blank" rel="noreferrer">
          {children}
        </a>
      </PullAnchor>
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
  pre: ({ node }) => {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const text = code.children[0]?.type === "text" ? code.children[0].value : "";
    const language = /language-([\w+#-]+)/.exec(String(code.properties.className))?.[1];
    return <Code code={text.replace(/\n$/, "")} language={language} />;
  },
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "To do"} />
  ),
  table: ({ children }) => (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- It scrolls by keys.
    <div className="table-block" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

/** Text that begins as `growing` is parsed in blocks, of which a new word changes only the last. */
export const Markdown = memo(function Markdown(props: { text: string; growing?: boolean }) {
  const [inBlocks] = useState(props.growing);
  // Words that come faster than they can be drawn are drawn together, and after any keystroke.
  return <Parsed text={useDeferredValue(props.text)} inBlocks={inBlocks} />;
});

const Parsed = memo(function Parsed({ text, inBlocks }: { text: string; inBlocks?: boolean }) {
  const source = clean(text);
  const blocks = inBlocks ? blocksOf(source) : [{ start: 0, text: source }];
  const plain = <div className="plain">{source}</div>;
  return (
    <Boundary fallback={() => plain}>
      <div className="markdown">
        {blocks.map((block) => (
          <Part key={block.start} text={block.text} />
        ))}
      </div>
    </Boundary>
  );
});

const Part = memo(function Part({ text }: { text: string }) {
  if (text.length > LONGEST) return <div className="plain">{text}</div>;
  const fence = fenced(text);
  if (fence) return <Code {...fence} />;
  return (
    <ReactMarkdown remarkPlugins={plugins} components={components}>
      {text}
    </ReactMarkdown>
  );
});
