import { Gauge } from "lucide-react";
import { MenuChoice, MenuItem } from "../ui/Menu";
import { Chip } from "./Chip";
import { useOffer } from "./offers";
import { effortName, type Resolved } from "./setup.logic";

interface Props {
  setup: Resolved;
  cwd: string | null;
  onPick: (effort: string) => void;
}

/** The levels that the model has. */
export function EffortChip({ purpose, ...props }: Props & { purpose?: string }) {
  const { effort, listed } = props.setup;
  const unset = listed?.efforts.length === 0 ? "No effort" : "Default effort";
  return (
    <Chip
      name="Effort"
      purpose={purpose}
      icon={<Gauge />}
      value={effort ? effortName(effort.value) : unset}
      setting={effort}
      sourced={!purpose}
    >
      <Levels {...props} />
    </Chip>
  );
}

function Levels({ setup: { agent, effort, listed }, cwd, onPick }: Props) {
  const { offer, error } = useOffer(agent, cwd, true);
  const levels = listed?.efforts ?? (effort ? [effort.value] : []);
  if (levels.length === 0)
    return (
      <MenuItem disabled>{offer || error ? "This model lists none" : "Asking the agent…"}</MenuItem>
    );
  return levels.map((level) => (
    <MenuChoice key={level} chosen={level === effort?.value} onClick={() => onPick(level)}>
      {effortName(level)}
    </MenuChoice>
  ));
}
