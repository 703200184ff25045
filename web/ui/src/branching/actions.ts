// Making a child of a conversation, and going to another of its points.

import { call } from "../api/client";
import { refresh, remember } from "../api/queries";
import type { Branched, Branching } from "../api/types";
import { attach } from "../composer/attach";
import { draftOf } from "../composer/drafts";
import { jumpTo } from "../routes";
import { tell } from "../ui/Toasts";

/** Makes a child and opens it. */
export async function branch(id: string, branching: Branching): Promise<void> {
  afterBranch(await call({ type: "branch", id, branching }));
}

/** Has a conversation go on from an item, with the code as it was there if `code`. */
export async function goTo(id: string, item: string, code = false): Promise<void> {
  const branched = await call({ type: "go_to", id, item, cwd: null, code: code || null });
  void refresh(["asides", id]);
  afterBranch(branched);
}

/** Opens a conversation that stands at a cut, with the prompt that was cut off in its composer. */
export function afterBranch({ draft: message, notes, code: _code, ...row }: Branched): void {
  remember([row]);
  const draft = draftOf(row.id);
  if (message) {
    const pasted = message.attachments.flatMap(({ name, data }) =>
      data ? new File([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))], name) : [],
    );
    draft.restore([{ ...message, attachments: message.attachments.filter(({ data }) => !data) }]);
    void attach(draft, pasted);
  }
  jumpTo(row.id, {});
  draft.focus();
  if (notes.length > 0) tell(notes.join(" "));
}
