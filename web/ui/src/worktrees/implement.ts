// Having a plan implemented apart from the conversation that proposed it.

import { call } from "../api/client";
import { currentLive } from "../api/live";
import { remember } from "../api/queries";
import type { Conversation } from "../api/types";
import { machineOf } from "../remote/machine";
import { jumpTo } from "../routes";
import { titleOf } from "../ui/Marks";

/** Begins a conversation with the same agent and settings in a new worktree, and opens it. */
export async function implementApart(planner: Conversation, plan: string): Promise<void> {
  const { agent, model, effort, thinking, context } = currentLive(planner.id)?.setup ?? {};
  const { id } = await call(
    {
      type: "new",
      beginning: {
        cwd: planner.cwd ?? undefined,
        target: { is: "new_worktree", base: null, fetch: false },
        agent,
        tuning: {
          model: model?.value,
          effort: effort?.value,
          thinking: thinking?.value,
          mode: "edits",
        },
        context,
        issue: planner.issue ?? undefined,
        message: { text: `Implement this plan:\n\n${plan}`, attachments: [] },
      },
    },
    machineOf(planner),
  );
  const title = `Implement: ${titleOf(planner)}`.slice(0, 200);
  remember([await call({ type: "rename", id, title })]);
  jumpTo(id, {});
}
