import { ChevronDown } from "lucide-react";

interface Props<T> {
  /** Its accessible name, unless a `<label>` gives one. */
  label?: string;
  value: T;
  options: readonly { value: T; label: string; disabled?: boolean }[];
  onChange: (value: T) => void;
  disabled?: boolean;
}

/** The platform's own list, which types ahead and suits a phone. */
export function Select<T extends string>({ label, value, options, onChange, disabled }: Props<T>) {
  return (
    <span className="select">
      <select
        className="field"
        aria-label={label}
        value={value}
        disabled={disabled}
        onChange={({ target }) => onChange(target.value as T)}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value} disabled={option.disabled}>
            {option.label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}
