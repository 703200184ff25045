import { Switch as Base } from "@base-ui/react/switch";

interface Props {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
}

export function Switch({ label, onChange, ...rest }: Props) {
  return (
    <Base.Root className="switch" aria-label={label} onCheckedChange={onChange} {...rest}>
      <Base.Thumb />
    </Base.Root>
  );
}
