import { Popover } from "@base-ui/react/popover";
import { Bookmark, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import { refresh, useBookmarks } from "../api/queries";
import { clean } from "../lib/text.logic";
import { jumpTo } from "../routes";
import { Age } from "../ui/Age";
import { IconButton } from "../ui/IconButton";
import { InlineEdit } from "../ui/InlineEdit";
import { Problem } from "../ui/Notices";
import { report } from "../ui/Toasts";

/** Adds, relabels or removes a bookmark; with no label, the node takes the item's first line. */
export function editBookmark(
  id: string,
  item: string,
  change: { label?: string; remove?: boolean },
): void {
  const { label, remove = false } = change;
  call({ type: "bookmark", id, item, label: label || null, remove }).then(
    () => refresh(["bookmarks", id]),
    report,
  );
}

/** The list of a conversation's bookmarks, behind a button. */
export function Bookmarks({ id }: { id: string }) {
  const { data: bookmarks, error, refetch } = useBookmarks(id);
  const [open, setOpen] = useState(false);
  const [editing, setEditing] = useState<string | null>(null);
  const jump = (item: string) => {
    setOpen(false);
    jumpTo(id, { item });
  };
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger className="button quiet" title="Bookmarks">
        <Bookmark />
        <span className="unseen">Bookmarks </span>
        {bookmarks?.length || null}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Positioner className="floating" align="end" sideOffset={6}>
          <Popover.Popup className="popup">
            <Popover.Title className="popup-title">Bookmarks</Popover.Title>
            {error && <Problem error={error} retry={refetch} />}
            {bookmarks?.length === 0 && (
              <p className="hint">None yet. Point at a message and press its bookmark button.</p>
            )}
            <ul>
              {bookmarks?.map(({ item, label, at, gone }) => (
                <li key={item} className="bookmark">
                  {editing === item ? (
                    <InlineEdit
                      label="Label"
                      value={label}
                      onSave={(to) => editBookmark(id, item, { label: to })}
                      onDone={() => setEditing(null)}
                    />
                  ) : gone ? (
                    <p className="gone">
                      <span className="truncate">{clean(label) || "Bookmark"}</span>
                      <span className="aside wrap">This message is not in the transcript.</span>
                    </p>
                  ) : (
                    <button type="button" className="row" onClick={() => jump(item)}>
                      <span className="truncate">{clean(label) || "Bookmark"}</span>
                    </button>
                  )}
                  {at && (
                    <span className="aside">
                      <Age at={at} />
                    </span>
                  )}
                  <IconButton icon={Pencil} label="Edit label" onClick={() => setEditing(item)} />
                  <IconButton
                    icon={Trash2}
                    label="Remove bookmark"
                    onClick={() => editBookmark(id, item, { remove: true })}
                  />
                </li>
              ))}
            </ul>
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}
