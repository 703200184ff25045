// The composer's selector of the run mode.

import { useState } from "react";
import type { Run, RunChange, RunMode } from "../api/types";
import type { Draft } from "../composer/drafts";
import { later } from "../lib/later";
import { Menu, MenuChoice, MenuLabel } from "../ui/Menu";
import { report } from "../ui/Toasts";
import { runModes } from "./modes";

const RunDialog = later(async () => (await import("./RunDialog")).RunDialog);

interface Props {
  run?: Run | null;
  /** Its text is offered as the run's prompt. */
  draft: Draft;
  onChange: (change: RunChange) => Promise<unknown>;
}

export function RunChip({ run, draft, onChange }: Props) {
  const [starting, setStarting] = useState<RunMode>();
  const current = run && run.status !== "done" ? run.mode : "manual";
  const { name, icon: Icon } = runModes[current];
  const label = `Run mode: ${name}`;
  const trigger = (
    <button type="button" className="pick" data-name="Run" aria-label={label} title={label}>
      <Icon />
      <span className="truncate">{name}</span>
    </button>
  );
  const pick = (mode: RunMode | "manual") => {
    if (mode !== "manual") setStarting(mode);
    else if (run) onChange({ is: "manual" }).catch(report);
  };
  return (
    <>
      <Menu trigger={trigger}>
        <MenuLabel>Run mode</MenuLabel>
        {(Object.keys(runModes) as (keyof typeof runModes)[]).map((mode) => (
          <MenuChoice
            key={mode}
            icon={runModes[mode].icon}
            detail={runModes[mode].detail}
            chosen={mode === current}
            onClick={() => pick(mode)}
          >
            {runModes[mode].name}
          </MenuChoice>
        ))}
      </Menu>
      {starting && (
        <RunDialog
          mode={starting}
          replaces={current === "manual" ? undefined : name}
          draft={draft}
          onStart={onChange}
          onClose={() => setStarting(undefined)}
        />
      )}
    </>
  );
}
