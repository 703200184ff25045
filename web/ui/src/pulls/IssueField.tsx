import "./pulls.css";

import { Autocomplete } from "@base-ui/react/autocomplete";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleDot } from "lucide-react";
import { useEffect, useState, type KeyboardEvent } from "react";
import { call } from "../api/client";
import type { Issue } from "../api/types";
import { clean } from "../lib/text.logic";
import { useMachine } from "../remote/machine";
import { Sentence } from "../ui/Notices";

/** Each search runs `gh` or `glab`, so it waits for a pause in the typing. */
const PAUSE_MS = 250;

interface Props {
  label: string;
  /** The conversation, or the folder of a new one, whose repository is searched. */
  id?: string;
  cwd?: string;
  value: string;
  onChange: (value: string) => void;
  /** Gets the keys that the list of issues does not take. */
  onKeyDown?: (event: KeyboardEvent) => void;
}

/** Takes any id or URL, and offers the issues whose id or title matches. */
export function IssueField({ label, id, cwd, value, onChange, onKeyDown }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  const [query, setQuery] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const machine = useMachine();
  const { data, error, isFetching } = useQuery({
    queryKey: ["issues", id, cwd, query, machine],
    queryFn: () =>
      call({ type: "issues", id: id ?? null, cwd: cwd || null, query: query ?? "" }, machine),
    enabled: query !== null,
    placeholderData: keepPreviousData,
    staleTime: 30_000,
  });
  const issues = data?.issues ?? [];
  const [wanted, setWanted] = useState(false);
  const note =
    issues.find(({ link }) => link === value)?.title ??
    (isFetching ? "Searching…" : (error?.message ?? data?.trouble)) ??
    (data && issues.length === 0 ? "No issue matches." : "");
  return (
    <Autocomplete.Root
      mode="none"
      openOnInputClick
      items={issues}
      itemToStringValue={({ link }: Issue) => link}
      open={wanted && issues.length > 0}
      onOpenChange={(open) => {
        setWanted(open);
        if (open) setTyped((before) => before ?? "");
      }}
      value={value}
      onValueChange={(to, { reason }) => {
        if (reason === "escape-key") return;
        if (reason !== "item-press") setTyped(to.trim());
        onChange(to);
      }}
    >
      <Autocomplete.Input
        className="field"
        onFocus={({ target }) => target.select()}
        aria-label={label}
        placeholder="Search by id or title, or give a URL"
        spellCheck={false}
        onBlur={() => setWanted(false)}
        onKeyDown={(event) => {
          if (!event.currentTarget.getAttribute("aria-activedescendant")) onKeyDown?.(event);
        }}
      />
      <output className="aside wrap issue-note">
        <Sentence text={note} />
      </output>
      <Autocomplete.Portal>
        <Autocomplete.Positioner className="floating" sideOffset={4} collisionPadding={8}>
          <Autocomplete.Popup className="popup menu issues">
            <Autocomplete.List aria-label="Issues">
              {(issue: Issue) => (
                <Autocomplete.Item key={issue.link} value={issue} className="row">
                  {issue.closed ? <CircleCheck /> : <CircleDot />}
                  <span className="grow truncate">{clean(issue.title || issue.link)}</span>
                  {issue.title && <span className="aside">{issue.id}</span>}
                </Autocomplete.Item>
              )}
            </Autocomplete.List>
          </Autocomplete.Popup>
        </Autocomplete.Positioner>
      </Autocomplete.Portal>
    </Autocomplete.Root>
  );
}
