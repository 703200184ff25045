import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isMac } from "../commands/commands";
import { spell } from "../commands/keys.logic";
import { stored, useStore } from "../lib/store";
import { Problem } from "../ui/Notices";

/** Edits that are not saved yet, by editor, so that leaving the page loses none. */
const unsaved = stored<Record<string, string | undefined>>("pan.unsaved", {});

interface Props {
  /** Names what is edited, among all editors. */
  id: string;
  label: string;
  placeholder: string;
  saved: string;
  save: (text: string) => Promise<void>;
  /** Buttons beside its own. */
  children?: ReactNode;
}

/** A text that changes on every machine once it is saved. */
export function Editor({ id, label, placeholder, saved, save, children }: Props) {
  const text = useStore(unsaved, (edits) => edits[id]) ?? saved;
  const changed = text !== saved;
  const edit = (to: string | undefined) => unsaved.set({ ...unsaved.get(), [id]: to });
  const saving = useMutation({
    mutationFn: async (sent: string) => {
      await save(sent);
      if (unsaved.get()[id] === sent) edit(undefined);
    },
  });
  return (
    <div className="editor">
      <textarea
        className="field"
        aria-label={label}
        placeholder={placeholder}
        rows={6}
        value={text}
        onChange={({ target }) => edit(target.value === saved ? undefined : target.value)}
        onKeyDown={(event) => {
          if (spell(event.nativeEvent, isMac) === "Mod+Enter" && changed) saving.mutate(text);
        }}
      />
      {saving.error && changed && <Problem error={saving.error} />}
      <footer>
        {children}
        <output className="aside grow">
          {changed ? "Not saved yet" : saving.isSuccess && "Saved"}
        </output>
        {changed && (
          <button type="button" className="button" onClick={() => edit(undefined)}>
            Discard
          </button>
        )}
        <button
          type="button"
          className={changed ? "button primary" : "button"}
          disabled={!changed || saving.isPending}
          onClick={() => saving.mutate(text)}
        >
          Save
        </button>
      </footer>
    </div>
  );
}
