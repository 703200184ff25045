// Renaming or removing a machine, adopting its work, and changing the key.

import { useState } from "react";
import { call } from "../api/client";
import { TaskDialog } from "../ui/FormDialog";
import { untold } from "./members.logic";

export interface Change {
  verb: "rename" | "remove" | "adopt" | "rotate";
  id: string;
  name: string;
}

interface Step {
  title: string;
  description: string;
  button: string;
  /** Gives what to tell the user afterwards. */
  run: (typed: string) => Promise<string>;
}

export function MemberDialog({ change, onClose }: { change: Change; onClose: () => void }) {
  const [typed, setTyped] = useState(change.name);
  const { title, description, button, run } = step(change);
  return (
    <TaskDialog
      {...{ title, description, button, onClose }}
      danger={change.verb === "remove"}
      ready={typed.trim() !== ""}
      run={() => run(typed)}
    >
      {change.verb === "rename" && (
        <input
          className="field"
          aria-label="Name"
          autoComplete="off"
          value={typed}
          onFocus={({ target }) => target.select()}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
    </TaskDialog>
  );
}

function step({ verb, id: machine, name }: Change): Step {
  const steps: Record<Change["verb"], Step> = {
    rename: {
      title: `Rename ${name}`,
      description: "Every machine will show the new name.",
      button: "Rename",
      run: async (typed) => {
        await call({ type: "rename_machine", machine, name: typed });
        return `Renamed to ${typed.trim()}.`;
      },
    },
    remove: {
      title: `Remove ${name}?`,
      description:
        "It can no longer connect, or read what is written from now on. Its earlier work stays, and it keeps what it already has. To come back, it has to pair as a new machine.",
      button: "Remove",
      run: async () => {
        const removal = await call({ type: "remove_machine", machine });
        return `Removed ${name}, and changed the key.${untold(removal.untold)}`;
      },
    },
    adopt: {
      title: `Adopt the work of ${name}?`,
      description:
        "This arrived after its removal. If the machine was stolen, the thief may have written it. The machine itself stays out.",
      button: "Adopt",
      run: async () => {
        await call({ type: "adopt", machine });
        return `Adopted the work of ${name}.`;
      },
    },
    rotate: {
      title: "Change the key?",
      description:
        "Every machine seals to a new key from now on. What was written before stays under the old one. If a machine is lost, remove it instead.",
      button: "Change the key",
      run: async () => `Changed the key.${untold(await call({ type: "rotate_key" }))}`,
    },
  };
  return steps[verb];
}
