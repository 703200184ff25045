import "./summaries.css";

import { keepPreviousData, useIsMutating, useMutation, useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { refresh } from "../api/queries";
import type { Conversation } from "../api/types";
import { Markdown } from "../timeline/Markdown";
import { Age } from "../ui/Age";
import { CopyButton } from "../ui/Copy";
import { Loading, Problem, Spinner } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { authorName } from "./summaries.logic";

/** The written summary if there is one, and then the one that needs no model. */
export function Summary({ row }: { row: Conversation }) {
  const { id } = row;
  const { data, error, refetch } = useQuery({
    queryKey: ["summary", id, row.state, row.turns, row.preview],
    queryFn: () => call({ type: "summary", id }),
    placeholderData: keepPreviousData,
    staleTime: 0,
    gcTime: 0,
  });
  // Writing outlasts the panel, which may be closed and opened again meanwhile.
  const mutationKey = ["summarise", id];
  const writing = useIsMutating({ mutationKey }) > 0;
  const { mutate } = useMutation({
    mutationKey,
    mutationFn: () => call({ type: "summarise", id }),
    onSuccess: () => refresh(["summary", id]),
    onError: report,
  });
  const written = data?.written;
  return (
    <div className="summary">
      {error && <Problem error={error} retry={refetch} />}
      {!data && !error && <Loading />}
      {data && (
        <>
          <div className="byline">
            <p className="aside wrap grow">
              {written ? (
                <>
                  Written by {authorName(written)}, <Age at={written.at} long />.
                  {data.stale && " The conversation has gone on since."}
                </>
              ) : (
                "No model has summarised this yet. It uses your agent's quota."
              )}
            </p>
            <button
              type="button"
              className="button"
              aria-disabled={writing}
              onClick={() => writing || mutate()}
            >
              {writing && <Spinner />}
              {writing ? "Writing…" : written ? "Write again" : "Write one"}
            </button>
            <CopyButton
              label="Copy summary"
              text={[written?.text, data.fast].filter(Boolean).join("\n\n")}
            />
          </div>
          {written && <Markdown text={written.text} />}
          <Markdown text={data.fast} />
        </>
      )}
    </div>
  );
}
