// Continue here: shows a plan, settles its questions, and carries out exactly the plan shown.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { call } from "../api/client";
import type { ContinueOptions, Conversation } from "../api/types";
import { isBusy } from "../composer/sending";
import { titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { Loading, Problem, Spinner } from "../ui/Notices";
import { arrive } from "./arrivals";
import { NO_OPTIONS, outcomes } from "./continue.logic";
import { Options, Plan } from "./ContinuePlan";

export function ContinueDialog({
  conversation,
  onClose,
}: {
  conversation: Conversation;
  onClose: () => void;
}) {
  const { id } = conversation;
  const [options, setOptions] = useState(NO_OPTIONS);
  const [typingFolder, setTypingFolder] = useState(false);
  const {
    data: plan,
    error,
    isFetching,
    refetch,
  } = useQuery({
    queryKey: ["plan", id, options],
    queryFn: () => call({ type: "plan_continue", id, options }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const run = useMutation({
    mutationFn: (target: string) => call({ type: "continue", id: target, options }),
    onSuccess: (result) => {
      onClose();
      arrive(id, result, `Continued here. ${outcomes[result.code]}`);
    },
  });

  const waited = plan?.question?.about === "running" && !isBusy(conversation);
  useEffect(() => {
    if (waited) void refetch();
  }, [waited, refetch]);

  const set = (change: Partial<ContinueOptions>) => {
    run.reset();
    setOptions({ ...options, ...change });
  };
  const planAgain = () => {
    run.reset();
    void refetch();
  };
  const failure = run.error ?? error;
  const ready = plan && !plan.question && !isFetching && !failure && !typingFolder;
  return (
    <Modal
      title="Continue here"
      description={<span className="clamp">{titleOf(conversation)}</span>}
      busy={run.isPending}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="button"
          className="button primary"
          disabled={!ready || run.isPending}
          onClick={() => plan && run.mutate(plan.target)}
        >
          {run.isPending && <Spinner />}
          Continue
        </button>
      }
    >
      <fieldset className="stack" disabled={run.isPending} aria-busy={isFetching}>
        {plan && !error ? (
          <Plan plan={plan} set={set} />
        ) : (
          !error && <Loading label="Looking at the code here…" />
        )}
        {failure && <Problem error={failure} retry={planAgain} />}
        <Options options={options} set={set} onTyping={setTypingFolder} />
      </fieldset>
    </Modal>
  );
}
