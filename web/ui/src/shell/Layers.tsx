import { useCommand } from "../commands/commands";
import { Palette } from "../commands/Palette";
import { MovePicker, RenameDialog, SnoozePicker } from "../conversation/Dialogs";
import { later } from "../lib/later";
import { useStore } from "../lib/store";
import { LinkedPicker, LinkPullDialog, PullsDialog } from "../pulls/Dialogs";
import { AddProject } from "../worktrees/AddProject";
import { layer } from "./layer";

const dialogs = {
  rename: RenameDialog,
  issue: later(async () => (await import("../pulls/IssueDialog")).IssueDialog),
  "link-pull": LinkPullDialog,
  pulls: PullsDialog,
  move: MovePicker,
  "send-away": later(async () => (await import("../remote/MoveDialog")).MoveDialog),
  fork: later(async () => (await import("../branching/Dialogs")).ForkPicker),
  tree: later(async () => (await import("../branching/Dialogs")).TreeDialog),
  snooze: SnoozePicker,
};

const RewindDialog = later(async () => (await import("../branching/Dialogs")).RewindDialog);

const HandoffDialog = later(async () => (await import("../handoff/HandoffDialog")).HandoffDialog);

const close = () => layer.set(null);

/** Draws the palette, or the dialog that a command asked for. */
export function Layers() {
  const open = useStore(layer);
  useCommand({ id: "go.palette", run: () => layer.set({ is: "palette" }) });
  useCommand({ id: "project.add", run: () => layer.set({ is: "project" }) });
  if (!open) return null;
  if (open.is === "project") return <AddProject onClose={close} />;
  if (open.is === "linked") return <LinkedPicker {...open} onClose={close} />;
  if (open.is === "rewind") return <RewindDialog {...open} onClose={close} />;
  if (open.is === "handoff") return <HandoffDialog {...open} onClose={close} />;
  if (open.is === "palette") return <Palette onClose={close} />;
  const Dialog = dialogs[open.is];
  return <Dialog row={open.row} onClose={close} />;
}
