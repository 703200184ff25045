// The menu that completes a `/` command or an `@` mention.

// oxlint-disable jsx-a11y/prefer-tag-over-role -- A select would take the focus from the field.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import {
  File,
  ListChecks,
  MessageSquare,
  Sparkles,
  StickyNote,
  type LucideIcon,
} from "lucide-react";
import { useEffect, useRef } from "react";
import { call } from "../api/client";
import type { MentionKind, SlashCommand } from "../api/types";
import { firstLine } from "../lib/text.logic";
import { useMachine } from "../remote/machine";
import { Sentence } from "../ui/Notices";
import { slashCommands, type Token } from "./input.logic";

/** Whom a message is for, which decides what it can name. */
export interface Audience {
  /** Absent before the conversation has begun. */
  id?: string;
  cwd?: string;
  agent?: string;
  commands?: SlashCommand[];
}

export interface Suggestion {
  /** What takes the token's place. */
  text: string;
  icon?: LucideIcon;
  label: string;
  takes?: string;
  detail: string;
  kind?: string;
}

export interface Suggested {
  items: Suggestion[];
  /** The items answer an earlier query. */
  stale?: boolean;
  /** Why there are none. */
  excuse?: string;
}

const kinds: Record<MentionKind, { icon: LucideIcon; kind: string }> = {
  file: { icon: File, kind: "File" },
  skill: { icon: Sparkles, kind: "Skill" },
  conversation: { icon: MessageSquare, kind: "Conversation" },
  note: { icon: StickyNote, kind: "Note" },
  task: { icon: ListChecks, kind: "Task" },
};

export function useSuggestions(token: Token | null, audience: Audience): Suggested {
  const { id = null, cwd = null, agent = null, commands = [] } = audience;
  const query = token?.mark === "@" ? token.query : null;
  const machine = useMachine();
  const { data, error, isPlaceholderData, isPending } = useQuery({
    queryKey: ["mentions", id, cwd, agent, query, machine],
    queryFn: () => call({ type: "mentions", id, cwd, agent, query: query ?? "" }, machine),
    enabled: query !== null,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (!token) return { items: [] };
  if (token.mark === "/") {
    const items = slashCommands(token.query, commands, id !== null).map(({ name, ...command }) => ({
      text: `/${name}`,
      label: `/${name}`,
      takes: command.takes,
      detail: command.description,
    }));
    return { items };
  }
  return {
    items: (data ?? []).map((mention) => ({ ...mention, ...kinds[mention.kind] })),
    stale: isPlaceholderData || isPending,
    excuse: error?.message ?? (data && "No file, skill, conversation, note or task matches."),
  };
}

interface Props extends Suggested {
  id: string;
  current: number;
  onPoint: (index: number) => void;
  onPick: (item: Suggestion) => void;
}

/** The focus stays in the field, which drives the list by its keys. */
export function Suggestions({ id, items, excuse, current, onPoint, onPick }: Props) {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    list.current?.children[current]?.scrollIntoView({ block: "nearest" });
  }, [current]);
  if (items.length === 0)
    return (
      <output id={id} className="popup suggestions muted">
        <Sentence text={excuse ?? ""} />
      </output>
    );
  return (
    <div
      ref={list}
      id={id}
      className="popup suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={0}
    >
      {items.map((item, index) => (
        <div
          key={item.text}
          id={`${id}-${index}`}
          className="row"
          role="option"
          tabIndex={-1}
          aria-selected={index === current}
          onMouseMove={() => onPoint(index)}
          onMouseDown={(event) => {
            event.preventDefault();
            onPick(item);
          }}
        >
          {item.icon && <item.icon />}
          <span className="label truncate">
            {firstLine(item.label)} <span className="muted">{item.takes}</span>
          </span>
          <span className="aside grow truncate">{firstLine(item.detail)}</span>
          <span className="aside">{item.kind}</span>
        </div>
      ))}
    </div>
  );
}
