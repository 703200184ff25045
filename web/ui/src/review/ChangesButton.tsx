import { FileDiff } from "lucide-react";
import type { Conversation } from "../api/types";
import { useCommand } from "../commands/commands";
import { later } from "../lib/later";
import { useStore } from "../lib/store";
import { IconButton } from "../ui/IconButton";
import { useWhereabouts } from "../worktrees/Branch";
import { RevertDialog } from "./Revert";
import { reverting, review, useOpenedReview, useTurns } from "./state";

export const ReviewPanel = later(async () => (await import("./Panel")).Panel);

/** Opens and closes the diff panel of a conversation in a repository. Before any turn, it shows the branch. */
export function ChangesButton({ conversation }: { conversation: Conversation }) {
  const { id } = conversation;
  const [opened, asked] = [useOpenedReview(id), useStore(reverting)];
  const [hasTurns, place] = [useTurns(conversation).length > 0, useWhereabouts(id)];
  const when = hasTurns || Boolean(place);
  const toggle = () => review(id, opened ? undefined : { of: { is: hasTurns ? "all" : "branch" } });
  const compare = () => review(id, { of: { is: "range", range: "", folder: null } });
  useCommand({ id: "review.panel", run: toggle, when });
  useCommand({ id: "review.compare", run: compare, when });
  return (
    <>
      {when && (
        <IconButton
          icon={FileDiff}
          label="Changes"
          command="review.panel"
          aria-expanded={opened !== undefined}
          onClick={toggle}
        />
      )}
      {asked?.id === id && <RevertDialog {...asked} onClose={() => reverting.set(null)} />}
    </>
  );
}
