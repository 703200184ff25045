// Choosing where to fork, confirming a rewind, and moving in a conversation's tree.

// oxlint-disable jsx-a11y/prefer-tag-over-role -- A select can neither indent its options nor draw only some.

import "./branching.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Bot, User } from "lucide-react";
import { useEffect, useId, useRef, useState, type KeyboardEvent } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { call } from "../api/client";
import type { Conversation, Point } from "../api/types";
import { focusAtOnce } from "../lib/keys";
import { matching } from "../lib/match.logic";
import { clean } from "../lib/text.logic";
import { jumpTo } from "../routes";
import { FormDialog } from "../ui/FormDialog";
import { Modal } from "../ui/Modal";
import { Loading, Problem } from "../ui/Notices";
import { Picker } from "../ui/Picker";
import { report } from "../ui/Toasts";
import { branch, goTo } from "./actions";

const MOST_PROMPTS = 100;

interface Props {
  row: Conversation;
  onClose: () => void;
}

export function ForkPicker({ row, onClose }: Props) {
  const { data, error } = useTree(row.id);
  const [query, setQuery] = useState("");
  const prompts = (data ?? []).filter(({ active, is_prompt }) => active && is_prompt);
  const options = prompts.map(({ item, text }, index) => ({
    key: item,
    label: clean(text) || "An attachment",
    aside: index + 1,
    run: () => branch(row.id, { at: item }).catch(report),
  }));
  const found = matching(options.toReversed(), query, ({ label }) => label);
  return (
    <Picker
      label="Fork from a prompt"
      placeholder="Fork from before…"
      empty={error?.message ?? (data ? "No prompt matches" : "Loading…")}
      groups={[{ name: "Prompts, the latest first", options: found.slice(0, MOST_PROMPTS) }]}
      {...{ query, setQuery, onClose }}
    />
  );
}

/** Rewinds the turn of `item`, or else the last. */
export function RewindDialog({ row, item, onClose }: Props & { item?: string }) {
  const [code, setCode] = useState(false);
  const rewinding = useMutation({
    mutationFn: () => branch(row.id, { at: item, rewind: true, code: code || undefined }),
    onSuccess: onClose,
  });
  return (
    <FormDialog
      title={item ? "Rewind to before this turn" : "Rewind the last turn"}
      description="A new conversation remembers what came before the turn, and has its prompt in the composer. This one stays as it is."
      button="Rewind"
      busy={rewinding.isPending}
      error={rewinding.error}
      onSubmit={() => rewinding.mutate()}
      onClose={onClose}
    >
      <WithCode checked={code} onChange={setCode} />
    </FormDialog>
  );
}

export function TreeDialog({ row, onClose }: Props) {
  const { data: points, error, refetch } = useTree(row.id);
  const [wanted, setWanted] = useState<string>();
  const [code, setCode] = useState(false);
  const here = points?.findLast(({ active }) => active);
  const chosen = points?.find(({ item }) => item === wanted) ?? here ?? points?.at(-1);
  const acting = useMutation({
    mutationFn: (act: () => Promise<void>) => act(),
    onSuccess: onClose,
  });
  const idle = chosen && !acting.isPending;
  const go = () => idle && acting.mutate(() => goTo(row.id, chosen.item, code));
  const fork = () =>
    idle && acting.mutate(() => branch(row.id, { at: chosen.item, code: code || undefined }));
  const read = () => {
    if (!chosen) return;
    onClose();
    jumpTo(row.id, { item: chosen.item, branch: chosen.active ? null : chosen.version });
  };
  const moves = row.local ? "" : ` Going on moves it here from ${row.machine}.`;
  return (
    <Modal
      title="Branches"
      description={`Go on from before a prompt or after a reply. Every branch stays here to read and return to.${moves}`}
      busy={acting.isPending}
      onClose={onClose}
      actions={
        <>
          <button type="button" className="button" disabled={!idle} onClick={read}>
            Read
          </button>
          <button type="button" className="button" disabled={!idle} onClick={fork}>
            Fork
          </button>
          <button type="button" className="button primary" disabled={!idle} onClick={go}>
            Go on from here
          </button>
        </>
      }
    >
      <div className="stack">
        {error && <Problem error={error} retry={refetch} />}
        {!points && !error && <Loading />}
        {points && !chosen && <p className="hint">This conversation has no prompts yet.</p>}
        {points && chosen && (
          <>
            <Points {...{ points, chosen, here }} onChoose={setWanted} onEnter={go} />
            <WithCode checked={code} onChange={setCode} />
          </>
        )}
        {acting.error && <Problem error={acting.error} />}
      </div>
    </Modal>
  );
}

interface PointsProps {
  points: Point[];
  chosen: Point;
  /** Where the conversation stands. */
  here?: Point;
  onChoose: (item: string) => void;
  onEnter: () => void;
}

function Points({ points, chosen, here, onChoose, onEnter }: PointsProps) {
  const id = useId();
  const list = useRef<VirtualizerHandle>(null);
  const index = points.indexOf(chosen);
  useEffect(() => void list.current?.scrollToIndex(index, { align: "nearest" }), [index]);
  const onKeyDown = (event: KeyboardEvent) => {
    const places = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: points.length - 1 };
    const to = points[places[event.key as keyof typeof places]];
    if (to) onChoose(to.item);
    else if (event.key === "Enter") onEnter();
    else return;
    event.preventDefault();
  };
  return (
    <div
      ref={focusAtOnce}
      className="points"
      role="listbox"
      aria-label="Prompts and replies"
      aria-activedescendant={`${id}-${chosen.item}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <Virtualizer ref={list} data={points} keepMounted={[index]}>
        {(point: Point) => (
          <button
            key={point.item}
            id={`${id}-${point.item}`}
            type="button"
            role="option"
            tabIndex={-1}
            className="row point"
            aria-selected={point === chosen}
            data-active={point.active}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => onChoose(point.item)}
          >
            {Array.from({ length: point.depth }, (_, rail) => (
              <span
                key={rail}
                className="rail"
                data-parts={point.parts && rail === point.depth - 1}
              />
            ))}
            {point.is_prompt ? <User /> : <Bot />}
            <span className="grow truncate">
              <span className="unseen">
                {point.is_prompt ? "Prompt" : "Reply"}
                {point.active ? ": " : " on another branch: "}
              </span>
              {clean(point.text) || "No text"}
            </span>
            {point === here && <span className="chip">current</span>}
          </button>
        )}
      </Virtualizer>
    </div>
  );
}

function WithCode({ checked, onChange }: { checked: boolean; onChange: (to: boolean) => void }) {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
      />
      Bring the code as it was then, in a new worktree if it has changed since
    </label>
  );
}

function useTree(id: string) {
  return useQuery({ queryKey: ["tree", id], queryFn: () => call({ type: "tree", id }), gcTime: 0 });
}
