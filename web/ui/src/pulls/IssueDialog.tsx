import type { Conversation } from "../api/types";
import { file } from "../conversation/actions";
import { TextDialog } from "../conversation/Dialogs";
import { IssueField } from "./IssueField";

export function IssueDialog({ row, onClose }: { row: Conversation; onClose: () => void }) {
  return (
    <TextDialog
      title="Link an issue"
      description="Leave it blank to remove the link."
      label="Issue"
      value={row.issue ?? ""}
      save={(issue) => file(row.id, { what: "issue", to: issue || null })}
      onClose={onClose}
    >
      {(field) => <IssueField id={row.id} {...field} />}
    </TextDialog>
  );
}
