import { Check } from "lucide-react";
import { useRef, useState } from "react";
import type { Step } from "../api/types";
import { clean } from "../lib/text.logic";
import { answerOf, NOTHING_GIVEN, withPick, withText, type Given } from "./cards.logic";
import { useCardKeys } from "./keys";
import { Action, Words, type Answering } from "./parts";

/** A question as its machine shows it, to read only. */
export function ReadQuestion({ steps }: { steps: Step[] }) {
  return (
    <div className="ask-body">
      {steps.map(({ question, options }) => (
        <div key={question}>
          <p className="ask-question">{clean(question)}</p>
          <p className="muted">{options.map(({ label }) => clean(label)).join(" · ")}</p>
        </div>
      ))}
    </div>
  );
}

interface Props extends Answering {
  steps: Step[];
  /** The composer takes the answer. */
  boxed: boolean;
}

/** A question, one step at a time. Picking a lone option goes on at once. */
export function Question({ steps, boxed, armed, answer }: Props) {
  const [at, setAt] = useState(0);
  const [all, setAll] = useState(() => steps.map(() => NOTHING_GIVEN));
  const body = useRef<HTMLDivElement>(null);
  const [step, given = NOTHING_GIVEN] = [steps[at], all[at]];
  const last = at >= steps.length - 1;

  const go = (to: number) => {
    setAt(to);
    // What had the focus may be gone or may hold the number keys.
    body.current?.closest("section")?.focus();
  };
  const advance = (now: Given) => {
    if (!armed || answerOf(now).length === 0) return;
    if (last) answer({ is: "text", steps: all.with(at, now).map(answerOf) });
    else go(at + 1);
  };
  const pick = (label: string) => {
    if (!step || !armed) return;
    const now = withPick(step, given, label);
    setAll(all.with(at, now));
    if (!step.multiple) advance(now);
  };
  const numbered = step?.options.slice(0, 9) ?? [];
  useCardKeys(armed, {
    ...Object.fromEntries(numbered.map(({ label }, index) => [index + 1, () => pick(label)])),
    enter: () => advance(given),
  });

  return (
    <>
      {step && (
        <div className="ask-body" ref={body}>
          {(steps.length > 1 || step.header) && (
            <p className="aside wrap">
              {[steps.length > 1 && `${at + 1} of ${steps.length}`, clean(step.header)]
                .filter(Boolean)
                .join(" · ")}
              {step.multiple && " · pick any"}
            </p>
          )}
          <p className="ask-question">{clean(step.question)}</p>
          <div className="ask-options">
            {step.options.map(({ label, description }, index) => (
              <button
                key={`${at} ${label}`}
                type="button"
                aria-pressed={given.picked.includes(label)}
                aria-disabled={!armed}
                onClick={() => pick(label)}
              >
                {index < 9 && <kbd aria-hidden>{index + 1}</kbd>}
                <span className="grow">
                  {clean(label)} <span className="muted">{clean(description)}</span>
                </span>
                <Check />
              </button>
            ))}
          </div>
          {!boxed && (
            <Words
              label={step.options.length > 0 ? "Or answer in your own words" : "Your answer"}
              value={given.text}
              onChange={(text) => setAll(all.with(at, withText(step, given, text)))}
              onEnter={() => advance(given)}
            />
          )}
        </div>
      )}
      <footer>
        {boxed && <span className="aside wrap grow">Answer in the composer below.</span>}
        <Action armed={armed} onClick={() => answer({ is: "deny" })}>
          Dismiss
        </Action>
        {at > 0 && (
          <Action armed onClick={() => go(at - 1)}>
            Back
          </Action>
        )}
        {!boxed && (
          <Action
            armed={armed}
            keys="Enter"
            className="primary"
            disabled={answerOf(given).length === 0}
            onClick={() => advance(given)}
          >
            {last ? "Answer" : "Next"}
          </Action>
        )}
      </footer>
    </>
  );
}
