// The form that compares any two refs.

import { Autocomplete } from "@base-ui/react/autocomplete";
import { useQuery } from "@tanstack/react-query";
import { GitBranch, GitCommitHorizontal, Tag } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { Comparison, GitRef, Outgoing } from "../api/types";
import { matching } from "../lib/match.logic";
import { clean } from "../lib/text.logic";
import { Segmented } from "../ui/Segmented";
import { Select } from "../ui/Select";
import { review } from "./state";

const MOST_SUGGESTIONS = 50;
const KINDS = [
  { value: "..", label: "A..B" },
  { value: "...", label: "A...B" },
] as const;

interface Props {
  id: string;
  of: Extract<Comparison, { is: "range" }>;
  outgoing: Outgoing[] | undefined;
}

export function Compare({ id, of, outgoing = [] }: Props) {
  const [folder, setFolder] = useState(of.folder);
  const repository = outgoing.find((one) => one.folder === folder) ?? outgoing[0];
  const [, first, dots = "...", second = "HEAD"] = /^(.*?)(\.\.\.?)(.*)$/.exec(of.range) ?? [];
  const [typed, setBase] = useState(first);
  const [head, setHead] = useState(second);
  const [kind, setKind] = useState(dots);
  const base = typed ?? repository?.default_branch ?? "";
  const where = repository?.folder ?? null;
  const { data: refs = [] } = useQuery({
    queryKey: ["changes", id, "refs", where],
    queryFn: () => call({ type: "refs", id, folder: where }),
    staleTime: 0,
  });
  return (
    <form
      ref={focusBase}
      className="review-bar review-compare"
      onSubmit={(event) => {
        event.preventDefault();
        const range = `${base.trim()}${kind}${head.trim()}`;
        review(id, { of: { is: "range", range, folder: where } });
      }}
    >
      {repository && outgoing.length > 1 && (
        <Select
          label="Repository"
          value={repository.folder}
          options={outgoing.map((one) => ({ value: one.folder, label: one.folder }))}
          onChange={setFolder}
        />
      )}
      <RefField label="Base" value={base} refs={refs} onChange={setBase} />
      <Segmented label="Kind of comparison" value={kind} options={KINDS} onChange={setKind} />
      <RefField label="Head" value={head} refs={refs} onChange={setHead} />
      <button type="submit" className="button primary" disabled={!base.trim() || !head.trim()}>
        Compare
      </button>
      <span className="aside truncate">
        {kind === ".."
          ? "Every difference between the two"
          : "The head’s changes since they diverged"}
      </span>
    </form>
  );
}

function focusBase(form: HTMLFormElement | null): void {
  form?.querySelector<HTMLInputElement>("input.field")?.focus();
}

function RefField(props: {
  label: string;
  value: string;
  refs: readonly GitRef[];
  onChange: (value: string) => void;
}) {
  const { label, value, refs, onChange } = props;
  // A whole name would otherwise hide all the others.
  const query = value === "HEAD" || refs.some(({ name }) => name === value) ? "" : value;
  const items = matching(refs, query, ({ name, subject }) => `${name} ${subject}`);
  return (
    <Autocomplete.Root
      items={items.slice(0, MOST_SUGGESTIONS)}
      filter={null}
      value={value}
      onValueChange={onChange}
      itemToStringValue={({ name }: GitRef) => name}
      openOnInputClick
    >
      <Autocomplete.Input
        className="field"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
      />
      <Autocomplete.Portal>
        <Autocomplete.Positioner className="floating" align="start" sideOffset={4}>
          <Autocomplete.Popup className="popup" hidden={items.length === 0}>
            <Autocomplete.List aria-label="Refs">
              {(ref: GitRef) => (
                <Autocomplete.Item key={`${ref.kind} ${ref.name}`} value={ref} className="row">
                  {ref.kind === "branch" ? (
                    <GitBranch />
                  ) : ref.kind === "tag" ? (
                    <Tag />
                  ) : (
                    <GitCommitHorizontal />
                  )}
                  <span className="truncate">{clean(ref.name)}</span>
                  <span className="aside grow truncate">{clean(ref.subject)}</span>
                </Autocomplete.Item>
              )}
            </Autocomplete.List>
          </Autocomplete.Popup>
        </Autocomplete.Positioner>
      </Autocomplete.Portal>
    </Autocomplete.Root>
  );
}
