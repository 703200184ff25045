// What the kinds of card share.

import type { ReactNode } from "react";
import type { Answer } from "../api/types";
import { Keys } from "../commands/Keys";
import { isComposing } from "../lib/keys";

/** How a card is answered; absent on another machine's conversation. */
export interface Answering {
  /** The card has been seen, and no answer is on its way. */
  armed: boolean;
  answer: (answer: Answer) => void;
}

interface ActionProps {
  armed: boolean;
  keys?: string;
  className?: string;
  disabled?: boolean;
  onClick: () => void;
  children: ReactNode;
}

/** A button that lets the second half of a double click, meant for the card before, pass. */
export function Action({ armed, keys, className = "", disabled, onClick, children }: ActionProps) {
  return (
    <button
      type="button"
      className={`button ${className}`}
      disabled={disabled}
      aria-disabled={!armed}
      onClick={() => armed && onClick()}
    >
      {children}
      {keys && <Keys keys={keys} />}
    </button>
  );
}

interface WordsProps {
  label: string;
  value: string;
  ref?: (field: HTMLTextAreaElement | null) => void;
  onChange: (text: string) => void;
  onEnter: () => void;
  onEscape?: () => void;
}

/** A field for an answer in the user's own words. */
export function Words({ label, value, ref, onChange, onEnter, onEscape }: WordsProps) {
  return (
    <textarea
      ref={ref}
      className="field words"
      aria-label={label}
      placeholder={label}
      rows={1}
      value={value}
      onChange={({ target }) => onChange(target.value)}
      onKeyDown={(event) => {
        const action = { Enter: onEnter, Escape: onEscape }[event.key];
        if (!action || event.shiftKey || isComposing(event.nativeEvent)) return;
        event.preventDefault();
        if (!event.repeat) action();
      }}
    />
  );
}
