// The shelf of messages that wait for their turn.

import { Clock, CornerLeftDown, Paperclip, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { call } from "../api/client";
import { useLive } from "../api/live";
import type { Queued } from "../api/types";
import { useCommand } from "../commands/commands";
import { isComposing } from "../lib/keys";
import { clean } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { report, tell } from "../ui/Toasts";
import { draftOf } from "./drafts";

/** Returns one queued message, or all of them, to the composer. */
export async function takeBack(id: string, key: number | null = null): Promise<void> {
  const messages = await call({ type: "unqueue", id, key });
  if (messages.length > 0) draftOf(id).restore(messages);
}

export function Queue({ id }: { id: string }) {
  const queue = useLive(id, (live) => live.queue) ?? [];
  useCommand({
    id: "composer.unqueue",
    when: queue.length > 0,
    run: () => takeBack(id).catch(report),
  });
  if (queue.length === 0) return null;
  const release = () => call({ type: "release", id, key: null }).catch(report);
  return (
    <section className="queue" aria-label="Queue">
      {queue.some(({ held }) => held) && (
        <header>
          <span className="grow">Held messages go only when you send them.</span>
          <button type="button" className="button quiet" onClick={release}>
            Send all
          </button>
        </header>
      )}
      <ol>
        {queue.map((queued) => (
          <Entry key={queued.key} id={id} queued={queued} />
        ))}
      </ol>
    </section>
  );
}

function Entry({ id, queued: { key, message, held } }: { id: string; queued: Queued }) {
  const [editing, setEditing] = useState(false);
  const discard = async () => {
    const messages = await call({ type: "unqueue", id, key });
    const restore = { label: "Restore", run: () => draftOf(id).restore(messages) };
    if (messages.length > 0) tell("The message was taken off the queue.", restore);
  };
  if (editing)
    return (
      <li>
        <Editor id={id} queued={key} text={message.text} onDone={() => setEditing(false)} />
      </li>
    );
  return (
    <li>
      {held ? <Pause /> : <Clock />}
      <span className="aside">{held ? "Held" : "Queued"}</span>
      {message.sender === "agent" && <span className="chip">Queued by agent</span>}
      <span className="grow truncate">{clean(message.text.slice(0, 300))}</span>
      {message.attachments.length > 0 && (
        <span className="chip" title={message.attachments.map(({ name }) => name).join(", ")}>
          <Paperclip />
          {message.attachments.length}
        </span>
      )}
      {held && (
        <IconButton
          icon={Play}
          label="Send this message"
          onClick={() => call({ type: "release", id, key }).catch(report)}
        />
      )}
      <IconButton icon={Pencil} label="Edit" onClick={() => setEditing(true)} />
      <IconButton
        icon={CornerLeftDown}
        label="Restore to the composer"
        onClick={() => takeBack(id, key).catch(report)}
      />
      <IconButton icon={Trash2} label="Discard" onClick={() => discard().catch(report)} />
    </li>
  );
}

interface EditorProps {
  id: string;
  queued: number;
  text: string;
  onDone: () => void;
}

/** Enter or leaving it saves, and Esc drops the change. An edit that comes too late goes to the composer. */
function Editor({ id, queued: key, text, onDone }: EditorProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  const unsaved = useRef<string | null>(null);
  useEffect(() => {
    field.current?.focus();
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
    // It also closes when its message is sent, and must not take the user's words with it.
    return () => {
      const edited = unsaved.current;
      if (edited === null) return;
      call({ type: "edit_queued", id, key, text: edited }).catch((error: Error) => {
        report(error);
        draftOf(id).restore([{ text: edited, attachments: [] }]);
      });
    };
  }, [id, key]);
  return (
    <textarea
      ref={field}
      className="field"
      aria-label="Queued message"
      defaultValue={text}
      onChange={({ target }) => (unsaved.current = target.value)}
      onBlur={onDone}
      onKeyDown={(event) => {
        const ends = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
        if (!ends || isComposing(event.nativeEvent)) return;
        event.preventDefault();
        if (event.key === "Escape") unsaved.current = null;
        draftOf(id).focus();
        onDone();
      }}
    />
  );
}
