import { RotateCcw } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { prefer, usePreferences } from "../api/preferences";
import { catalog, commandIds, type CommandId } from "../commands/catalog";
import { isMac } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { binding, boundTo, caps, refusal, spell } from "../commands/keys.logic";
import { matching } from "../lib/match.logic";
import { IconButton } from "../ui/IconButton";
import { report, tell } from "../ui/Toasts";
import { Section } from "./parts";

export function Shortcuts() {
  const [filter, setFilter] = useState("");
  const ids = matching(commandIds, filter, (id) => catalog[id].title);
  return (
    <Section
      title="Shortcuts"
      about="For all your machines. Click one and press its new keys; Backspace removes it. A key without a modifier does nothing while you type."
    >
      <input
        className="field"
        aria-label="Filter commands"
        placeholder="Filter commands"
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />
      <div className="card">
        {ids.map((id) => (
          <Shortcut key={id} id={id} />
        ))}
        {ids.length === 0 && <p className="hint">No command matches</p>}
      </div>
    </Section>
  );
}

function Shortcut({ id }: { id: CommandId }) {
  const { shortcuts } = usePreferences();
  const [recording, setRecording] = useState(false);
  const [refused, setRefused] = useState<string | null>(null);
  const { title, keys: standard = "" } = catalog[id];
  const keys = binding(id, shortcuts);

  const bind = async (to: string) => {
    for (const other of to ? boundTo(to, shortcuts).filter((rival) => rival !== id) : []) {
      await prefer({ what: "shortcut", command: other, keys: "" });
      tell(`“${catalog[other].title}” had those keys, and now has none`);
    }
    await prefer({ what: "shortcut", command: id, keys: to === standard ? null : to });
  };
  const stop = () => {
    setRecording(false);
    setRefused(null);
  };
  const record = (event: KeyboardEvent) => {
    const pressed = spell(event.nativeEvent, isMac);
    if (!pressed || event.key === "Tab") return;
    event.preventDefault();
    if (pressed === "Escape") return stop();
    if (refusal(pressed)) return setRefused(refusal(pressed));
    stop();
    bind(pressed === "Backspace" ? "" : pressed).catch(report);
  };

  return (
    <div className="entry shortcut">
      <span className="grow truncate">{title}</span>
      <output className="aside truncate">{refused}</output>
      {keys !== standard && (
        <IconButton
          icon={RotateCcw}
          label={`Reset ${title}`}
          onClick={() => bind(standard).catch(report)}
        />
      )}
      <button
        type="button"
        className="button quiet"
        aria-pressed={recording}
        onClick={({ currentTarget }) => {
          // Safari does not focus a button that is clicked.
          currentTarget.focus();
          setRecording(true);
        }}
        onBlur={stop}
        onKeyDown={recording ? record : undefined}
      >
        <span className="unseen">{`${title}: ${caps(keys, isMac).join("+")}`}</span>
        {recording ? "Press the keys…" : keys ? <Keys keys={keys} /> : "None"}
      </button>
    </div>
  );
}
