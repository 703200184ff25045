import { EffortChip } from "../composer/Effort";
import { ModelChip } from "../composer/Models";
import type { Picking } from "./choices";

const purpose = "for new conversations";

/** The agent, model and effort with which the + begins. */
export function QuickChips({ picking }: { picking: Picking }) {
  const { setup, cwd, pickAgent, tune } = picking;
  return (
    <div className="quick-chips">
      {setup && (
        <>
          <ModelChip
            {...{ setup, cwd, purpose }}
            onPick={({ name }, model) =>
              name === setup.agent ? tune({ model }) : pickAgent(name, model)
            }
          />
          <EffortChip {...{ setup, cwd, purpose }} onPick={(effort) => tune({ effort })} />
        </>
      )}
    </div>
  );
}
