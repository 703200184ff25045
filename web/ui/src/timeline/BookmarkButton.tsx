import { Bookmark } from "lucide-react";
import { useState } from "react";
import { useBookmarks } from "../api/queries";
import { editBookmark } from "../conversation/Bookmarks";
import { IconButton } from "../ui/IconButton";
import { Popover } from "../ui/Popover";

interface Props {
  id: string;
  item: string;
}

/** Bookmarks an item; pressed again, it offers to rename or remove the bookmark. */
export function BookmarkButton({ id, item, marked }: Props & { marked: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <Popover
      trigger={<IconButton icon={Bookmark} label="Bookmark" aria-pressed={marked} />}
      title="Edit bookmark"
      align="end"
      open={open}
      onOpenChange={(to) => (to && !marked ? editBookmark(id, item, {}) : setOpen(to))}
    >
      <Editor id={id} item={item} onDone={() => setOpen(false)} />
    </Popover>
  );
}

function Editor({ id, item, onDone }: Props & { onDone: () => void }) {
  const saved = useBookmarks(id).data?.find((mark) => mark.item === item)?.label ?? "";
  const [label, setLabel] = useState(saved);
  const finish = (change: Parameters<typeof editBookmark>[2]) => {
    editBookmark(id, item, change);
    onDone();
  };
  return (
    <form
      className="bookmark-editor"
      onSubmit={(event) => {
        event.preventDefault();
        finish({ label: label.trim() });
      }}
    >
      <input
        className="field"
        aria-label="Label"
        value={label}
        onChange={(event) => setLabel(event.target.value)}
        onFocus={(event) => event.target.select()}
      />
      <button type="button" className="button" onClick={() => finish({ remove: true })}>
        Remove
      </button>
      <button type="submit" className="button primary" disabled={!label.trim()}>
        Rename
      </button>
    </form>
  );
}
