import { useEffect, useRef } from "react";
import { isComposing } from "../lib/keys";

interface Props {
  label: string;
  value: string;
  placeholder?: string;
  onSave: (value: string) => void;
  onDone: () => void;
}

/** A field in place of a text: Enter or leaving it saves a change, and Esc drops it. */
export function InlineEdit({ label, value, placeholder, onSave, onDone }: Props) {
  const field = useRef<HTMLInputElement>(null);
  const opener = useRef(document.activeElement);
  useEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);
  return (
    <input
      ref={field}
      className="field inline-edit"
      aria-label={label}
      defaultValue={value}
      placeholder={placeholder}
      onBlur={({ currentTarget }) => {
        if (currentTarget.value !== value) onSave(currentTarget.value.trim());
        onDone();
      }}
      onKeyDown={(event) => {
        if (isComposing(event.nativeEvent) || !["Enter", "Escape"].includes(event.key)) return;
        event.preventDefault();
        event.stopPropagation();
        if (event.key === "Escape") event.currentTarget.value = value;
        event.currentTarget.blur();
        if (opener.current instanceof HTMLElement) opener.current.focus();
      }}
    />
  );
}
