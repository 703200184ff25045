import { Radio } from "@base-ui/react/radio";
import { RadioGroup } from "@base-ui/react/radio-group";
import type { LucideIcon } from "lucide-react";

interface Props<T> {
  label: string;
  value: T;
  options: readonly { value: T; label: string; icon?: LucideIcon }[];
  onChange: (value: T) => void;
}

/** A few choices side by side, of which one holds. */
export function Segmented<T extends string>({ label, value, options, onChange }: Props<T>) {
  return (
    <RadioGroup className="segmented" aria-label={label} value={value} onValueChange={onChange}>
      {options.map(({ icon: Icon, ...option }) => (
        <Radio.Root key={option.value} value={option.value} aria-label={option.label}>
          {Icon && <Icon />}
          <span>{option.label}</span>
        </Radio.Root>
      ))}
    </RadioGroup>
  );
}
