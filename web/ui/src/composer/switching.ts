// Moves a conversation to another agent.

import { call } from "../api/client";
import { remember } from "../api/queries";
import type { Conversation, Instance, Setting, Mode } from "../api/types";
import { arrive } from "../conversation/arrivals";
import { NO_OPTIONS } from "../conversation/continue.logic";
import { agentNames } from "../lib/text.logic";
import { machineOf } from "../remote/machine";
import { jumpTo } from "../routes";
import { report } from "../ui/Toasts";
import { draftOf } from "./drafts";

/** Another instance of the same agent takes over in place; another agent gets a converted child. */
export async function switchAgent(
  row: Conversation,
  to: Instance,
  mode: Setting<Mode>,
  model?: string,
) {
  const { id, cwd } = row;
  const [agent, tuning] = [
    to.name,
    { model, mode: mode.source === "default" ? undefined : mode.value },
  ];
  if (to.harness === row.harness)
    return void (await call({
      type: "set",
      id,
      agent,
      tuning: model ? { model } : null,
      context: null,
    }));

  if (row.turns === 0) {
    const beginning = { cwd: cwd ?? undefined, agent, tuning: { model, mode: mode.value } };
    const fresh = await call({ type: "new", beginning }, machineOf(row));
    remember([fresh]);
    draftOf(id).moveTo(draftOf(fresh.id));
    return jumpTo(fresh.id, {});
  }

  // The child works in the same folder, on the code as it is now.
  const options = {
    ...NO_OPTIONS,
    harness: to.harness,
    cwd,
    no_code: true,
    on_drift: "continue" as const,
  };
  const plan = await call({ type: "plan_continue", id, options }, machineOf(row));
  if (plan.question) throw new Error(`${plan.summary} Use Continue here to settle that first.`);
  const child = await call({ type: "continue", id: plan.target, options }, machineOf(row));
  await call({ type: "set", id: child.id, agent, tuning, context: null }).catch(report);
  // The plan's first note only says that there will be a child.
  const notes = [...new Set([...plan.notes.slice(1), ...child.notes])];
  arrive(
    id,
    { ...child, notes },
    `This is a copy for ${agentNames[to.harness]}. The conversation that it came from stays as it was.`,
  );
}
