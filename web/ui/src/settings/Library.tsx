// The notes and tasks that a message can name after an `@`.

import { ChevronRight, Plus } from "lucide-react";
import { useState } from "react";
import { prefer, usePreferences } from "../api/preferences";
import { focusAtOnce } from "../lib/keys";
import { clean, firstLine } from "../lib/text.logic";
import { report, tell } from "../ui/Toasts";
import { Editor } from "./Editor";
import { Section } from "./parts";

type Kind = "note" | "task";

const placeholders: Record<Kind, string> = {
  note: "Markdown that the agent should know",
  task: "The prompt to send",
};

export function Library() {
  const { notes, tasks } = usePreferences();
  return (
    <>
      <Section
        title="Notes"
        about="Markdown that you keep on all your machines. Name one after @ in a message, and the agent gets its text."
      >
        <Shelf what="note" entries={new Map(Object.entries(notes))} />
      </Section>
      <Section title="Tasks" about="Prompts that you use often. Name one after @ to have it done.">
        <Shelf what="task" entries={new Map(Object.entries(tasks))} />
      </Section>
    </>
  );
}

function Shelf({ what, entries }: { what: Kind; entries: Map<string, string> }) {
  const [open, setOpen] = useState<string | null>(null);
  const [adding, setAdding] = useState(false);
  const remove = async (name: string, text: string) => {
    await prefer({ what, name, text: null });
    tell(`Deleted the ${what} “${name}”`, {
      label: "Undo",
      run: () => prefer({ what, name, text }).catch(report),
    });
  };
  return (
    <div className="card shelf-list">
      {[...entries].map(([name, saved]) => (
        <div key={name}>
          <button
            type="button"
            className="entry"
            aria-expanded={name === open}
            onClick={() => setOpen(name === open ? null : name)}
          >
            <ChevronRight className="chevron" />
            <span className="strong truncate">{clean(name)}</span>
            <span className="aside grow truncate">{name !== open && firstLine(saved)}</span>
          </button>
          {name === open && (
            <Editor
              id={`${what} ${name}`}
              label={`Text of ${name}`}
              placeholder={placeholders[what]}
              saved={saved}
              save={(text) => prefer({ what, name, text })}
            >
              <button
                type="button"
                className="button danger"
                onClick={() => remove(name, saved).catch(report)}
              >
                Delete
              </button>
            </Editor>
          )}
        </div>
      ))}
      {adding ? (
        <New what={what} entries={entries} onDone={() => setAdding(false)} />
      ) : (
        <button type="button" className="entry muted" onClick={() => setAdding(true)}>
          <Plus />
          New {what}
        </button>
      )}
    </div>
  );
}

function New(props: { what: Kind; entries: Map<string, string>; onDone: () => void }) {
  const { what, entries, onDone } = props;
  const [typed, setTyped] = useState("");
  const save = async (text: string) => {
    const name = typed.trim();
    if (!name) throw new Error(`Give the ${what} a name.`);
    if (entries.has(name)) throw new Error(`There is already a ${what} named “${name}”.`);
    await prefer({ what, name, text });
    onDone();
  };
  return (
    <div className="new-entry">
      <input
        ref={focusAtOnce}
        className="field"
        aria-label={`Name of the new ${what}`}
        placeholder="Name"
        spellCheck={false}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Editor
        id={what}
        label={`Text of the new ${what}`}
        placeholder={placeholders[what]}
        saved=""
        save={save}
      >
        <button type="button" className="button" onClick={onDone}>
          Cancel
        </button>
      </Editor>
    </div>
  );
}
