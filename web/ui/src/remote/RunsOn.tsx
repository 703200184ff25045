import "./remote.css";

import { ArrowDownToLine, Monitor } from "lucide-react";
import { clean } from "../lib/text.logic";
import { Tip } from "../ui/Tip";

/** Under the composer of another machine's conversation. */
export function RunsOn({ machine, onContinue }: { machine: string; onContinue: () => void }) {
  return (
    <div className="runs-on">
      <Monitor />
      <span className="grow truncate">Runs on {clean(machine)}</span>
      <Tip label="Take it over on this machine" command="conversation.continue">
        <button type="button" className="pick" onClick={onContinue}>
          <ArrowDownToLine />
          Continue here
        </button>
      </Tip>
    </div>
  );
}
