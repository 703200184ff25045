import { useMutation } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import { call } from "../api/client";
import { Problem, Sentence, Spinner } from "../ui/Notices";

const marks = { good: CircleCheck, warning: TriangleAlert, problem: CircleAlert };

/** What `pan doctor` finds, on request. */
export function Checks() {
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: () => call({ type: "doctor" }),
  });
  return (
    <section>
      <h2>Health</h2>
      <p className="muted">Checks the agents, git, the disk and the way to each machine.</p>
      {data && (
        <ul className="card" aria-label="Findings">
          {data.map(({ subject, health, message, fix }) => {
            const Mark = marks[health];
            return (
              <li key={`${subject} ${message}`} className="entry finding" data-health={health}>
                <Mark aria-label={health} />
                <div className="grow">
                  <p className="wrap">
                    <span className="strong">{subject}</span> <Sentence text={message} />
                  </p>
                  {fix && (
                    <p className="aside wrap">
                      <Sentence text={fix} />
                    </p>
                  )}
                </div>
              </li>
            );
          })}
        </ul>
      )}
      {error && <Problem error={error} />}
      <div>
        <button type="button" className="button" disabled={isPending} onClick={() => mutate()}>
          {isPending && <Spinner />}
          Run checks
        </button>
      </div>
    </section>
  );
}
