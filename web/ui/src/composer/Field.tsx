// The composer's text. It alone draws again on a keystroke.

import { useEffect, useId, useRef, useState, type KeyboardEvent } from "react";
import { isComposing } from "../lib/keys";
import { useStore } from "../lib/store";
import { grouped } from "../lib/text.logic";
import { characters, MAX_TEXT } from "./draft.logic";
import type { Draft } from "./drafts";
import { useRecall } from "./history";
import { intent, tokenAt } from "./input.logic";
import { Suggestions, useSuggestions, type Audience, type Suggestion } from "./Suggestions";

export interface FieldProps {
  draft: Draft;
  placeholder: string;
  audience: Audience;
  /** Hears each key that no menu or input method has used, and may prevent its default. */
  onKey?: (event: KeyboardEvent) => void;
}

interface Props extends FieldProps {
  /** `other` is true with Ctrl or Cmd. */
  onEnter: (other: boolean) => void;
  onFiles: (files: File[]) => void;
}

export function Field({ draft, placeholder, audience, onKey, onEnter, onFiles }: Props) {
  const text = useStore(draft.contents, (contents) => contents.text);
  const wanted = useStore(draft.wanted);
  const field = useRef<HTMLTextAreaElement>(null);
  const menu = useId();
  const recall = useRecall(draft, audience.id);
  // Only typing opens the menu: text that is recalled or restored does not.
  const [typed, setTyped] = useState<{ text: string; caret: number; row: number } | null>(null);
  const token = typed?.text === text ? tokenAt(text, typed.caret) : null;
  const suggested = useSuggestions(token, audience);
  const open = suggested.items.length > 0 || suggested.excuse !== undefined;
  const current = Math.min(typed?.row ?? 0, suggested.items.length - 1);
  const point = (row: number) => setTyped(typed && { ...typed, row });

  useEffect(() => {
    if (!wanted || !field.current) return;
    const { length } = field.current.value;
    field.current.focus();
    field.current.setSelectionRange(length, length);
    field.current.scrollTop = field.current.scrollHeight;
    draft.wanted.set(false);
  }, [wanted, draft]);

  const pick = (item: Suggestion) => {
    if (!token || !field.current) return;
    const end = token.end + Number(text[token.end] === " ");
    field.current.setRangeText(`${item.text} `, token.start, end, "end");
    draft.edit({ text: field.current.value });
    setTyped(null);
  };

  const menuTakes = ({ key, shiftKey, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean => {
    const { items, stale } = suggested;
    const item = items[current];
    if (!token || shiftKey || ctrlKey || metaKey || altKey) return false;
    if (key === "Escape" && open) setTyped(null);
    // The list on the screen is about to change, so there is nothing yet to pick or to send.
    else if (stale && (key === "Enter" || key === "Tab")) return true;
    else if (!item) return false;
    else if (key === "ArrowDown") point((current + 1) % items.length);
    else if (key === "ArrowUp") point((current || items.length) - 1);
    else if (
      key === "Tab" ||
      (key === "Enter" && (item.text !== text || intent(text).is === "mistake"))
    )
      pick(item);
    else return false;
    return true;
  };

  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>) => {
    if (isComposing(event.nativeEvent)) return;
    if (menuTakes(event)) return event.preventDefault();
    onKey?.(event);
    if (event.defaultPrevented || event.shiftKey || event.altKey) return;
    const other = event.ctrlKey || event.metaKey;
    if (event.key === "Enter") {
      event.preventDefault();
      if (!event.repeat) onEnter(other);
    }
    if (!other && (event.key === "ArrowUp" || event.key === "ArrowDown")) void recall(event);
  };

  return (
    <>
      <textarea
        ref={field}
        className={text.startsWith("!") ? "is-shell" : undefined}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={open ? menu : undefined}
        aria-activedescendant={current < 0 ? undefined : `${menu}-${current}`}
        enterKeyHint="send"
        rows={2}
        placeholder={placeholder}
        value={text}
        onChange={({ target: { value, selectionStart } }) => {
          draft.edit({ text: value });
          setTyped({ text: value, caret: selectionStart, row: 0 });
        }}
        onSelect={({ currentTarget }) => {
          if (token && currentTarget.selectionStart !== typed?.caret) setTyped(null);
        }}
        onBlur={() => setTyped(null)}
        onKeyDown={onKeyDown}
        onPaste={(event) => {
          const { files, types } = event.clipboardData;
          // A spreadsheet offers a picture of its cells beside their text.
          if (files.length === 0 || (types.includes("text/html") && types.includes("text/plain")))
            return;
          event.preventDefault();
          onFiles([...files]);
        }}
      />
      <Remark text={text} />
      {open && (
        <Suggestions {...suggested} id={menu} current={current} onPoint={point} onPick={pick} />
      )}
    </>
  );
}

/** What is unusual about the text: its length, or that it is a shell command. */
function Remark({ text }: { text: string }) {
  const length = text.length > MAX_TEXT * 0.9 ? characters(text) : 0;
  if (length > MAX_TEXT * 0.9)
    return (
      <output className="field-remark" data-over={length > MAX_TEXT}>
        {grouped(length)} of {grouped(MAX_TEXT)} characters
      </output>
    );
  if (!text.startsWith("!")) return null;
  return (
    <output className="field-remark">
      Shell command ·{" "}
      {text.startsWith("!!") ? "the agent is not told" : "the agent sees its output"}
    </output>
  );
}
