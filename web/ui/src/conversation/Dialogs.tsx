// The actions on a conversation that need an answer first.

import { useMutation } from "@tanstack/react-query";
import { Clock, Folder, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useProjects } from "../api/queries";
import type { Conversation } from "../api/types";
import { isSnoozed } from "../inbox/inbox.logic";
import { snoozeChoices, soon } from "../inbox/snooze.logic";
import { focusAtOnce } from "../lib/keys";
import { matching } from "../lib/match.logic";
import { clean, NO_PROJECT, whereabouts } from "../lib/text.logic";
import { FormDialog } from "../ui/FormDialog";
import { titleOf } from "../ui/Marks";
import { Picker, type Option } from "../ui/Picker";
import { report } from "../ui/Toasts";
import { file, rename, snooze } from "./actions";
import { quoted } from "./names.logic";

const MOST_PROJECTS = 50;

interface Props {
  row: Conversation;
  onClose: () => void;
}

export function RenameDialog({ row, onClose }: Props) {
  return (
    <TextDialog
      title="Rename"
      description="Leave it blank to bring back the default title."
      label="Title"
      value={titleOf(row)}
      save={(title) => rename(row.id, title)}
      onClose={onClose}
    />
  );
}

export function MovePicker({ row, onClose }: Props) {
  const { data, error } = useProjects();
  const [query, setQuery] = useState("");
  const move = (to: string | null) => () => file(row.id, { what: "project", to }).catch(report);
  const projects = (data ?? [])
    .filter(({ key }) => key !== row.project.key && key !== NO_PROJECT)
    .map(({ key, name }) => ({
      key,
      icon: <Folder />,
      label: clean(name),
      aside: clean(whereabouts(key)),
      run: move(key),
    }));
  const options = matching(projects, query, ({ label, aside }) => `${label} ${aside}`).slice(
    0,
    MOST_PROJECTS,
  );
  if (row.project.key !== NO_PROJECT && !query)
    options.push({
      key: "",
      icon: <Undo2 />,
      label: "The project of its folder",
      aside: "",
      run: move(null),
    });
  return (
    <Picker
      label="Move to project"
      placeholder={`Move ${quoted(titleOf(row))} to…`}
      empty={error?.message ?? (query ? "No project matches" : "There is no other project yet")}
      groups={[{ name: "Projects", options }]}
      {...{ query, setQuery, onClose }}
    />
  );
}

export function SnoozePicker({ row, onClose }: Props) {
  const [query, setQuery] = useState("");
  const [opened] = useState(() => new Date());
  const option = (label: string, until: Date | null): Option => ({
    key: label,
    icon: until ? <Clock /> : <Undo2 />,
    label,
    aside: until && soon(until),
    run: () => snooze(row, until).catch(report),
  });
  const options = snoozeChoices(opened).map(({ label, until }) => option(label, until));
  if (isSnoozed(row, opened.getTime())) options.push(option("Wake now", null));
  return (
    <Picker
      label="Snooze"
      placeholder={`Snooze ${quoted(titleOf(row))}…`}
      empty="No time matches"
      groups={[{ name: "Until", options: matching(options, query, ({ label }) => label) }]}
      {...{ query, setQuery, onClose }}
    />
  );
}

interface TextProps {
  title: string;
  description: string;
  label: string;
  value: string;
  save: (value: string) => Promise<unknown>;
  onClose: () => void;
  /** Draws a field in place of the plain one. */
  children?: (field: { label: string; value: string; onChange: (to: string) => void }) => ReactNode;
}

export function TextDialog(props: TextProps) {
  const { title, description, label, value, save, onClose, children } = props;
  const [text, setText] = useState(value);
  const saving = useMutation({ mutationFn: save, onSuccess: onClose });
  return (
    <FormDialog
      {...{ title, description, onClose }}
      button="Save"
      ready={!saving.isPending}
      error={saving.error}
      onSubmit={() => (text === value ? onClose() : saving.mutate(text.trim()))}
    >
      {children?.({ label, value: text, onChange: setText }) ?? (
        <input
          ref={focusAtOnce}
          className="field"
          aria-label={label}
          value={text}
          onFocus={({ target }) => target.select()}
          onChange={({ target }) => setText(target.value)}
        />
      )}
    </FormDialog>
  );
}
