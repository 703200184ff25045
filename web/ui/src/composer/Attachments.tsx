import { useQuery } from "@tanstack/react-query";
import { FileText, X } from "lucide-react";
import { useState } from "react";
import { useStore } from "../lib/store";
import { clean } from "../lib/text.logic";
import { Lightbox } from "../ui/Lightbox";
import { readBytes } from "./bytes";
import type { DraftFile } from "./draft.logic";
import type { Draft } from "./drafts";

/** A draft's files, each of which can be removed; an image opens at full size. */
export function Attachments({ draft }: { draft: Draft }) {
  const files = useStore(draft.contents, (contents) => contents.files);
  if (files.length === 0) return null;
  const remove = (file: DraftFile) => {
    draft.detach((other) => other.id === file.id);
    draft.focus();
  };
  return (
    <ul className="draft-files" aria-label="Attachments">
      {files.map((file) => (
        <li key={file.id} title={file.name}>
          {file.image ? <Thumbnail file={file} /> : <Named file={file} />}
          <button
            type="button"
            className="detach"
            aria-label={`Remove ${file.name}`}
            onClick={() => remove(file)}
          >
            <X />
          </button>
        </li>
      ))}
    </ul>
  );
}

function Named({ file }: { file: DraftFile }) {
  return (
    <span className="named">
      <FileText />
      <span className="truncate">{clean(file.name)}</span>
    </span>
  );
}

function Thumbnail({ file }: { file: DraftFile }) {
  const [open, setOpen] = useState(false);
  const { data: url, error } = useQuery({
    queryKey: ["draft file", file.id],
    queryFn: () => readBytes(file),
    gcTime: 0,
  });
  if (error) return <Named file={file} />;
  return (
    <>
      <button
        type="button"
        className="preview"
        aria-label={`Open ${file.name}`}
        onClick={() => setOpen(true)}
      >
        {url && <img src={url} alt="" />}
      </button>
      {open && url && <Lightbox src={url} alt={file.name} onClose={() => setOpen(false)} />}
    </>
  );
}
