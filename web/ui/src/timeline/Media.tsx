// An item's images and files. Each has its size before it loads, so that nothing moves.

import { useQuery } from "@tanstack/react-query";
import { FileText, ImageOff } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import type { Request } from "../api/types";
import { imageTypeOf } from "../composer/attachments.logic";
import { inertFile } from "../lib/address.logic";
import { clean } from "../lib/text.logic";
import { Lightbox } from "../ui/Lightbox";
import { report } from "../ui/Toasts";
import { useSurroundings } from "./context";
import type { Entry } from "./handover";

/** The images that an item holds. */
export function Pictures({ item }: { item: Entry }) {
  const id = useSurroundings().conversation;
  if (!item.images || item.draft) return null;
  return (
    <div className="media">
      {Array.from({ length: item.images }, (_, index) => (
        <Thumbnail
          key={index}
          name={`image ${index + 1}`}
          request={{ type: "image", id, item: item.id, index }}
        />
      ))}
    </div>
  );
}

/** What came with a message of the user's. */
export function Attachments({ item }: { item: Entry }) {
  const id = useSurroundings().conversation;
  const names = item.attachments ?? [];
  return (
    <>
      {/* The transcript's images are then copies of the attached ones. */}
      {!names.some(imageTypeOf) && <Pictures item={item} />}
      {names.length > 0 && (
        <div className="media">
          {names.map((name) =>
            imageTypeOf(name) ? (
              <Thumbnail key={name} name={name} request={{ type: "attachment", id, name }} />
            ) : (
              <button
                key={name}
                type="button"
                className="button"
                title="Download"
                onClick={() => download(id, name).catch(report)}
              >
                <FileText />
                <span className="truncate">{clean(givenName(name))}</span>
              </button>
            ),
          )}
        </div>
      )}
    </>
  );
}

function Thumbnail(props: {
  name: string;
  request: Extract<Request, { type: "image" | "attachment" }>;
}) {
  const { request } = props;
  const name = clean(givenName(props.name));
  const [open, setOpen] = useState(false);
  const { data, error, refetch } = useQuery({
    queryKey: ["picture", request],
    queryFn: () => call(request).then(inertFile),
    gcTime: 30_000,
  });
  return (
    <>
      <button
        type="button"
        className="thumbnail"
        aria-label={error ? `Load ${name} again` : `Open ${name}`}
        title={error?.message}
        onClick={() => (error ? refetch() : setOpen(true))}
      >
        {data ? <img src={data} alt="" /> : error && <ImageOff />}
      </button>
      {open && data && <Lightbox src={data} alt={name} onClose={() => setOpen(false)} />}
    </>
  );
}

/** The name without the digest that the node adds to it. */
function givenName(name: string): string {
  return name.replace(/-[\da-f]{12}(?=(\.[^.]*)?$)/, "");
}

async function download(id: string, name: string): Promise<void> {
  const href = inertFile(await call({ type: "attachment", id, name }));
  Object.assign(document.createElement("a"), { href, download: givenName(name) }).click();
}
