import { Keys } from "../commands/Keys";
import { Tip } from "../ui/Tip";
import { useBlank } from "./Composer";
import type { Draft } from "./drafts";

interface Props {
  draft: Draft;
  label: string;
  tip: string;
  /** It does what Ctrl+Enter does, not Enter. */
  other?: boolean;
  disabled?: boolean;
  onSend: (other: boolean) => void;
}

/** A button that sends a draft once it holds something. */
export function SendButton({ draft, label, tip, other = false, disabled, onSend }: Props) {
  const blank = useBlank(draft);
  const hint = (
    <>
      {tip}
      <Keys keys={other ? "Mod+Enter" : "Enter"} />
    </>
  );
  return (
    <Tip label={hint}>
      <button
        type="button"
        className={other ? "button" : "button primary"}
        disabled={blank || disabled}
        onClick={({ ctrlKey, metaKey }) => onSend(other || ctrlKey || metaKey)}
      >
        {label}
      </button>
    </Tip>
  );
}
