import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { queries, useInstances } from "../api/queries";
import type { SummarySettings as Settings } from "../api/types";
import { useOffer } from "../composer/offers";
import { grouped } from "../lib/text.logic";
import { Section, Setting } from "../settings/parts";
import { Callout, Loading, Problem, Sentence } from "../ui/Notices";
import { Select } from "../ui/Select";
import { Switch } from "../ui/Switch";
import { report } from "../ui/Toasts";
import { authorName } from "./summaries.logic";

const queryKey = ["summarising"];
const PROGRESS_MS = 5000;

/** Whether this machine has a model summarise its closed conversations, and which. */
export function SummarySettings({ machine }: { machine: string }) {
  const { data, error, refetch } = useQuery({
    queryKey,
    queryFn: () => call({ type: "summarising", change: null }),
    staleTime: 0,
    refetchInterval: ({ state: { data: now } }) =>
      now?.written && now.waiting > 0 && !now.trouble && PROGRESS_MS,
  });
  const change = (to: Partial<Settings>) =>
    data &&
    call({ type: "summarising", change: { ...data, ...to } }).then(
      (now) => queries.setQueryData(queryKey, now),
      report,
    );
  return (
    <Section
      title="Summaries"
      about={`Every conversation has a summary that needs no model. This is for those of ${machine} only.`}
    >
      {error && <Problem error={error} retry={refetch} />}
      {!data && !error && <Loading />}
      {data && (
        <div className="card">
          <Setting
            title="Written summaries"
            about={`A model sums up each closed conversation, in one small request from your quota. ${backlog(data.waiting)}`}
          >
            <Switch
              label="Written summaries"
              checked={data.written}
              onChange={(written) => change({ written })}
            />
          </Setting>
          <Author settings={data} change={change} />
        </div>
      )}
      {data?.trouble && (
        <Callout warning>
          <p>
            <Sentence text={`The last one failed. ${data.trouble.message}`} />
          </p>
          <Sentence text={data.trouble.hint ?? ""} />
        </Callout>
      )}
    </Section>
  );
}

function Author(props: { settings: Settings; change: (to: Partial<Settings>) => void }) {
  const { agent, model } = props.settings;
  const instances = useInstances().data ?? [];
  const models = useOffer(agent ?? undefined, null, true).offer?.models ?? [];
  const isUnlisted = model !== null && !models.some(({ id }) => id === model);
  return (
    <>
      <Setting title="Author" about="It gets no tools, and secrets are redacted before it reads.">
        <Select
          label="Author"
          value={agent ?? ""}
          onChange={(to) => props.change({ agent: to || null, model: null })}
          options={[
            { value: "", label: "Each one's own agent" },
            ...instances.map(({ name, trouble }) => ({
              value: name,
              label: authorName({ agent: name }),
              disabled: trouble !== null,
            })),
          ]}
        />
      </Setting>
      {agent && (
        <Setting title="Model" about="A small one is enough.">
          <Select
            label="Model"
            value={model ?? ""}
            onChange={(to) => props.change({ model: to || null })}
            options={[
              { value: "", label: "Its default" },
              ...(isUnlisted ? [{ value: model, label: model }] : []),
              ...models.map(({ id, name }) => ({ value: id, label: name })),
            ]}
          />
        </Setting>
      )}
    </>
  );
}

function backlog(count: number): string {
  return count === 0 ? "" : `${grouped(count)} ${count === 1 ? "lacks" : "lack"} one.`;
}
