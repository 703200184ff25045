import "./search.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchIcon, X } from "lucide-react";
import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { call } from "../api/client";
import type { Hit, Status } from "../api/types";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { isComposing } from "../lib/keys";
import { useStore } from "../lib/store";
import { conversationPath, jumpTo } from "../routes";
import { Age } from "../ui/Age";
import { IconButton } from "../ui/IconButton";
import { AgentIcon, MachineChip, titleOf } from "../ui/Marks";
import { Loading, Problem } from "../ui/Notices";
import { Filters } from "./Filters";
import { searchFilter, type Chosen } from "./filters.logic";
import { highlight } from "./search.logic";
import { SEARCH_FIELD, searchFor, searchText } from "./searching";

const LIMIT = 50;

/** The search field; its hits take the place of `children` while it holds anything. */
export function Search({ node, children }: { node: Status; children: ReactNode }) {
  const text = useStore(searchText);
  const words = text.trim();
  const [filters, setFilters] = useState<Chosen>({});
  const [chosen, setChosen] = useState(0);
  const results = useRef<HTMLUListElement>(null);
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ["search", words, filters],
    queryFn: () => {
      const filter = searchFilter(filters, new Date());
      return words ? call({ type: "search", words, limit: LIMIT, filter }) : null;
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  useCommand({ id: "go.search", run: () => searchFor(text) });

  // Enter may come before the hits do, and then opens the first when it arrives.
  const entered = useRef(false);
  useEffect(() => {
    if (!entered.current || isPlaceholderData) return;
    entered.current = false;
    if (data?.[0]) jumpTo(data[0].id, data[0]);
  }, [data, isPlaceholderData]);

  const choose = (index: number) => {
    setChosen(index);
    results.current?.children[index]?.scrollIntoView({ block: "nearest" });
  };
  const type = (value: string) => {
    searchText.set(value);
    entered.current = false;
    choose(0);
  };
  const clear = () => {
    type("");
    setFilters({});
  };
  const onKeyDown = (event: KeyboardEvent<HTMLInputElement>) => {
    if (isComposing(event.nativeEvent)) return;
    if (!["Escape", "Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    const hit = data?.[chosen];
    if (event.key === "Escape") return text ? clear() : event.currentTarget.blur();
    if (event.key === "Enter") entered.current = isPlaceholderData;
    if (!hit || isPlaceholderData) return;
    if (event.key === "Enter") jumpTo(hit.id, hit);
    else choose((chosen + (event.key === "ArrowDown" ? 1 : data.length - 1)) % data.length);
  };

  return (
    <>
      <search className="search">
        <SearchIcon />
        <input
          id={SEARCH_FIELD}
          type="search"
          aria-label="Search every conversation"
          placeholder="Search"
          autoComplete="off"
          spellCheck={false}
          value={text}
          onChange={(event) => type(event.target.value)}
          onKeyDown={onKeyDown}
        />
        {text ? (
          <IconButton icon={X} label="Clear search" onClick={clear} />
        ) : (
          <Keys command="go.search" />
        )}
      </search>
      <div className="side-pane">
        <div className="side-layer" inert={words !== ""}>
          {children}
        </div>
        {words && (
          <div className="side-layer">
            <Filters
              node={node}
              chosen={filters}
              onChange={(changed) => {
                setFilters(changed);
                choose(0);
              }}
            />
            <div className="hits">
              <ul ref={results} aria-label="Search results">
                {data?.map((hit, index) => (
                  <li key={conversationPath(hit.id, hit)}>
                    <HitLink
                      hit={hit}
                      words={words}
                      local={hit.machine === node.machine}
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
                {data?.length === LIMIT &&
                  `These are the first ${LIMIT}. Add a word or a filter to narrow them.`}
              </output>
            </div>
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
        <AgentIcon harness={hit.harness} />
        <span className="grow truncate">{titleOf(hit)}</span>
        {hit.subagent && <span className="chip">subagent</span>}
        {!local && <MachineChip machine={hit.machine} />}
        {hit.at && (
          <span className="aside">
            <Age at={hit.at} />
          </span>
        )}
      </span>
      <span className="snippet clamp">
        {highlight(hit.snippet, words).map(({ start, text, found }) =>
          found ? <mark key={start}>{text}</mark> : text,
        )}
      </span>
    </a>
  );
}
