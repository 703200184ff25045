import { Check, Copy, type LucideIcon } from "lucide-react";
import { useEffect, useState } from "react";
import { IconButton } from "./IconButton";
import { report } from "./Toasts";

/** Copies `text`, and says for a moment that it did. */
export function CopyButton({
  text,
  label,
  icon = Copy,
}: {
  text: string;
  label: string;
  icon?: LucideIcon;
}) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return undefined;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      icon={copied ? Check : icon}
      label={copied ? "Copied" : label}
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true), report)}
    />
  );
}

/** A line to run in a terminal. */
export function Command({ line }: { line: string }) {
  return (
    <div className="command">
      <code>{line}</code>
      <CopyButton text={line} label="Copy command" />
    </div>
  );
}
