// Continue here: shows a plan, settles its questions, and carries out exactly the plan shown.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { call } from "../api/client";
import type { Continued, ContinueOptions, Conversation } from "../api/types";
import { agentNames } from "../lib/text.logic";
import { jumpTo } from "../routes";
import { Command } from "../ui/Copy";
import { titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { Loading, Problem, Spinner } from "../ui/Notices";
import { NO_OPTIONS, outcomes } from "./continue.logic";
import { Notes, Options, Plan } from "./ContinuePlan";

export function ContinueDialog({
  conversation,
  onClose,
}: {
  conversation: Conversation;
  onClose: () => void;
}) {
  const { id, state } = conversation;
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
  });

  const waited = plan?.question?.about === "running" && state !== "running";
  useEffect(() => {
    if (waited) void refetch();
  }, [waited, refetch]);

  if (run.data) {
    const result = run.data;
    const finish = () => {
      onClose();
      if (result.id !== id) jumpTo(result.id, {});
    };
    return (
      <Ready
        result={result}
        agent={agentNames[options.harness ?? conversation.harness]}
        onClose={finish}
      />
    );
  }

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
      actions={
        <>
          <button type="button" className="button" disabled={run.isPending} onClick={onClose}>
            Cancel
          </button>
          <button
            type="button"
            className="button primary"
            disabled={!ready || run.isPending}
            onClick={() => plan && run.mutate(plan.target)}
          >
            {run.isPending && <Spinner />}
            Continue
          </button>
        </>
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

function Ready({
  result,
  agent,
  onClose,
}: {
  result: Continued;
  agent: string;
  onClose: () => void;
}) {
  return (
    <Modal
      title="Ready to continue"
      description={`${outcomes[result.code]} Run this in a terminal to start ${agent} where it left off.`}
      onClose={onClose}
      actions={
        <button type="button" className="button primary" onClick={onClose}>
          Done
        </button>
      }
    >
      <Command line={result.shell} />
      <Notes notes={result.notes} />
    </Modal>
  );
}
