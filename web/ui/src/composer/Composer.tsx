// The box in which a message is written, wherever it is going.

import "./composer.css";

import { Paperclip } from "lucide-react";
import { useRef, useState, type DragEvent, type ReactNode } from "react";
import type { Model } from "../api/types";
import { useStore } from "../lib/store";
import { grouped } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { report } from "../ui/Toasts";
import { attach, dropUnseen } from "./attach";
import { Attachments } from "./Attachments";
import { MAX_FILES } from "./attachments.logic";
import { characters, isBlank, MAX_TEXT } from "./draft.logic";
import type { Draft } from "./drafts";
import { Field, type FieldProps } from "./Field";

interface Props extends FieldProps {
  /** The model that will read the message, once it is known. */
  model?: Model;
  chips?: ReactNode;
  /** The buttons that send. */
  actions?: ReactNode;
  onEnter: (other: boolean) => void;
  /** The user has turned to the composer. */
  onEngage?: () => void;
}

export function Composer({ model, chips, actions, onEngage, ...field }: Props) {
  const { draft } = field;
  const picker = useRef<HTMLInputElement>(null);
  const [over, setOver] = useState(false);
  const take = (files: File[]) => {
    onEngage?.();
    draft.focus();
    void attach(draft, files, model);
  };
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") take([...event.dataTransfer.files]);
  };
  return (
    <div
      className="composer"
      data-over={over}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
      onPointerDownCapture={onEngage}
      onKeyDownCapture={onEngage}
    >
      <Attachments draft={draft} />
      <Field {...field} onFiles={take} />
      <div className="composer-bar">
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            take([...(target.files ?? [])]);
            target.value = "";
          }}
        />
        <div className="chips">{chips}</div>
        {actions}
      </div>
    </div>
  );
}

/** Whether a draft has nothing to send; the caller does not draw again as text is typed. */
export function useBlank(draft: Draft): boolean {
  return useStore(draft.contents, isBlank);
}

/** Says what keeps a draft from being sent, and otherwise leaves in it only what `model` takes. */
export function readyToSend(draft: Draft, model?: Model): boolean {
  const { text, files } = draft.contents.get();
  const limit = grouped(MAX_TEXT);
  const refusal =
    (characters(text) > MAX_TEXT &&
      `A message takes ${limit} characters. Shorten it, or attach the text as a file.`) ||
    (files.length > MAX_FILES && `A message takes ${MAX_FILES} files. Remove the others.`);
  if (refusal) report(new Error(refusal));
  else dropUnseen(draft, model);
  return !refusal && !isBlank(draft.contents.get());
}
