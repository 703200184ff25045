import "./unattended.css";

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { RunChange, RunMode } from "../api/types";
import type { Draft } from "../composer/drafts";
import { isComposing } from "../lib/keys";
import { FormDialog } from "../ui/FormDialog";
import { runModes } from "./modes";
import { MAX_TURNS, USUAL_TURNS } from "./orders.logic";

const LABELS = { nudge: "First message (optional)", mission: "Goal", loop: "Prompt" };

interface Props {
  mode: RunMode;
  /** The name of the mode that it takes the place of. */
  replaces?: string;
  draft: Draft;
  onStart: (change: RunChange) => Promise<unknown>;
  onClose: () => void;
}

/** Asks for a run's prompt and turn limit. */
export function RunDialog({ mode, replaces, draft, onStart, onClose }: Props) {
  const [offered] = useState(() => draft.contents.get().text);
  const [prompt, setPrompt] = useState(offered);
  const [limit, setLimit] = useState(String(mode === "loop" ? 5 : USUAL_TURNS));
  const start = useMutation({
    mutationFn: () => onStart({ is: "start", mode, prompt, limit: Number(limit) }),
    onSuccess: () => {
      if (prompt.includes(offered.trim())) draft.edit({ text: "" });
      onClose();
    },
  });
  const { name, detail } = runModes[mode];
  return (
    <FormDialog
      title={`Start a ${name.toLowerCase()}`}
      description={`${detail}.`}
      button="Start"
      className="run-form"
      ready={mode === "nudge" || prompt.trim() !== ""}
      busy={start.isPending}
      error={start.error}
      onSubmit={() => start.mutate()}
      onClose={onClose}
    >
      <label className="labelled">
        {LABELS[mode]}
        <textarea
          className="field"
          value={prompt}
          onChange={({ target }) => setPrompt(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || isComposing(event.nativeEvent)) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
      </label>
      <label className="labelled">
        {mode === "loop" ? "Times" : "Turn limit"}
        <input
          className="field"
          type="number"
          required
          min={1}
          max={MAX_TURNS}
          value={limit}
          onChange={({ target }) => setLimit(target.value)}
        />
      </label>
      <p className="aside wrap">
        {replaces && `It takes the place of the current ${replaces.toLowerCase()}. `}
        It pauses on Stop, on an error, and after three turns without progress. Approvals still wait
        for you.
      </p>
    </FormDialog>
  );
}
