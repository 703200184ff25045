import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchIcon, X } from "lucide-react";
import { useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { call } from "../api/client";
import type { Hit } from "../api/types";
import { isComposing, useShortcut } from "../lib/keys";
import { conversationPath, jumpTo } from "../routes";
import { IconButton } from "../ui/IconButton";
import { MachineChip, titleOf } from "../ui/Marks";
import { Loading, Problem } from "../ui/Notices";
import { highlight } from "./search.logic";

const LIMIT = 50;

/** The search field; its hits take the place of `children` while it holds anything. */
export function Search({ machine, children }: { machine: string; children: ReactNode }) {
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const field = useRef<HTMLInputElement>(null);
  const results = useRef<HTMLUListElement>(null);
  const words = text.trim();
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ["search", words],
    queryFn: () => (words ? call({ type: "search", words, limit: LIMIT }) : null),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  useShortcut("/", () => field.current?.select());

  const choose = (index: number) => {
    setChosen(index);
    results.current?.children[index]?.scrollIntoView({ block: "nearest" });
  };
  const type = (value: string) => {
    setText(value);
    choose(0);
  };
  const onKeyDown = (event: KeyboardEvent<HTMLInputElement>) => {
    if (isComposing(event.nativeEvent)) return;
    const hit = data?.[chosen];
    if (event.key === "Escape") return text ? type("") : event.currentTarget.blur();
    if (event.key === "Enter" && hit && !isPlaceholderData) return jumpTo(hit.id, hit);
    if (!data?.length || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    choose((chosen + (event.key === "ArrowDown" ? 1 : data.length - 1)) % data.length);
  };

  return (
    <>
      <search className="search">
        <SearchIcon />
        <input
          ref={field}
          type="search"
          aria-label="Search every conversation"
          placeholder="Search"
          spellCheck={false}
          value={text}
          onChange={(event) => type(event.target.value)}
          onKeyDown={onKeyDown}
        />
        {text ? (
          <IconButton icon={X} label="Clear search" onClick={() => type("")} />
        ) : (
          <kbd>/</kbd>
        )}
      </search>
      <div className="side-pane">
        <div className="side-layer" inert={words !== ""}>
          {children}
        </div>
        {words && (
          <div className="side-layer side-list hits">
            <ul ref={results} aria-label="Search results">
              {data?.map((hit, index) => (
                <li key={conversationPath(hit.id, hit)}>
                  <HitLink
                    hit={hit}
                    words={words}
                    local={hit.machine === machine}
                    chosen={index === chosen}
                    onOpen={() => setChosen(index)}
                  />
                </li>
              ))}
            </ul>
            {error ? (
              <Problem error={error} retry={refetch} />
            ) : (
              !data && <Loading label="Searching…" />
            )}
            <output className="hint">
              {data?.length === 0 && `Nothing matches “${words}”`}
              {data?.length === LIMIT && `These are the first ${LIMIT}. Add a word to narrow them.`}
            </output>
          </div>
        )}
      </div>
    </>
  );
}

interface HitProps {
  hit: Hit;
  words: string;
  local: boolean;
  chosen: boolean;
  onOpen: () => void;
}

function HitLink({ hit, words, local, chosen, onOpen }: HitProps) {
  return (
    <a
      href={conversationPath(hit.id, hit)}
      className="hit"
      aria-current={chosen}
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        onOpen();
        jumpTo(hit.id, hit);
      }}
    >
      <span className="hit-title">
        <span className="grow truncate">{titleOf(hit)}</span>
        {hit.subagent && <span className="chip">subagent</span>}
        {!local && <MachineChip machine={hit.machine} />}
      </span>
      <span className="snippet clamp">
        {highlight(hit.snippet, words).map(({ start, text, found }) =>
          found ? <mark key={start}>{text}</mark> : text,
        )}
      </span>
    </a>
  );
}
