import { useCommand } from "../commands/commands";
import { Palette } from "../commands/Palette";
import { IssueDialog, MovePicker, RenameDialog, SnoozePicker } from "../conversation/Dialogs";
import { useStore } from "../lib/store";
import { AddProject } from "../worktrees/AddProject";
import { layer } from "./layer";

const dialogs = {
  rename: RenameDialog,
  issue: IssueDialog,
  move: MovePicker,
  snooze: SnoozePicker,
};

const close = () => layer.set(null);

/** Draws the palette, or the dialog that a command asked for. */
export function Layers() {
  const open = useStore(layer);
  useCommand({ id: "go.palette", run: () => layer.set({ is: "palette" }) });
  useCommand({ id: "project.add", run: () => layer.set({ is: "project" }) });
  if (!open) return null;
  if (open.is === "project") return <AddProject onClose={close} />;
  if (open.is === "palette") return <Palette onClose={close} />;
  const Dialog = dialogs[open.is];
  return <Dialog row={open.row} onClose={close} />;
}
