// The shelf of a successor whose kickoff is held.

import "./handoff.css";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import { call } from "../api/client";
import { useLive } from "../api/live";
import type { Conversation } from "../api/types";
import { draftOf } from "../composer/drafts";
import { drivable } from "../remote/machine";
import { report } from "../ui/Toasts";

export function Kickoff({ conversation }: { conversation: Conversation }) {
  const { id, state, activity, machine } = conversation;
  const waiting = useLive(id, (live) => live.queue.length + live.drafts.length);
  const { data } = useQuery({
    queryKey: ["successor", id, state, activity, waiting],
    queryFn: () => call({ type: "successor", id }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { mutate, isPending } = useMutation({
    mutationFn: () => call({ type: "start_handoff", id }),
    onSuccess: () => draftOf(id).focus(),
    onError: report,
  });
  // A message that a restart held back is in the queue's own shelf.
  if (!data?.held || waiting) return null;
  const actionable = drivable(conversation);
  return (
    <section className="queue kickoff" aria-label="Held kickoff">
      <Pause />
      <span className="grow">
        {actionable
          ? "Held. Start it, or send a first message of your own."
          : `Held until it is started on ${machine}.`}
      </span>
      {actionable && (
        <button
          type="button"
          className="button primary"
          disabled={isPending}
          onClick={() => mutate()}
        >
          <Play />
          Start
        </button>
      )}
    </section>
  );
}
