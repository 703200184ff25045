import { X } from "lucide-react";
import { useEffect, useLayoutEffect, useRef } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { ApiError } from "../api/client";
import { useConversation } from "../api/queries";
import { useCommand } from "../commands/commands";
import { ConversationArea } from "../conversation/ConversationMenu";
import { useStore } from "../lib/store";
import { conversationPath, useOpenId } from "../routes";
import { LeadMark, Locked, titleOf } from "../ui/Marks";
import { closeTab, dismissTab, makeRoom, openTab, tabs } from "./tabs";
import { around } from "./tabs.logic";

/** The open conversations; visiting one opens it. */
export function TabBar() {
  const ids = useStore(tabs);
  const open = useOpenId();
  useLayoutEffect(() => {
    if (open) openTab(open);
  }, [open]);

  const step = (by: 1 | -1) => {
    const id = around(ids, open, by);
    if (id) navigate(conversationPath(id));
  };
  const any = ids.length > 0;
  useCommand({ id: "view.next-tab", run: () => step(1), when: any });
  useCommand({ id: "view.previous-tab", run: () => step(-1), when: any });
  useCommand({
    id: "view.close-tab",
    run: () => open && dismissTab(open),
    when: open !== undefined,
  });

  if (!any) return null;
  return (
    <ConversationArea>
      <ul className="tabs" aria-label="Open conversations">
        {ids.map((id) => (
          <Tab key={id} id={id} current={id === open} />
        ))}
      </ul>
    </ConversationArea>
  );
}

function Tab({ id, current }: { id: string; current: boolean }) {
  const { conversation: row, error } = useConversation(id);
  const gone = error instanceof ApiError && error.kind === "not_found";
  useEffect(() => {
    if (gone && !current) closeTab(id);
  }, [gone, current, id]);
  const locked = row?.locked;
  useEffect(() => {
    if (locked !== undefined) makeRoom();
  }, [locked]);
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (current)
      link.current?.parentElement?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [current]);

  const title = row ? titleOf(row) : gone ? "Not found" : "Conversation";
  return (
    <li className="tab" data-conversation={id}>
      <Link
        ref={link}
        href={conversationPath(id)}
        title={title}
        aria-current={current && "page"}
        onAuxClick={(event) => {
          if (event.button !== 1) return;
          event.preventDefault();
          dismissTab(id);
        }}
      >
        {row && <LeadMark row={row} />}
        <span className="grow truncate">{title}</span>
        {locked && <Locked />}
      </Link>
      {!locked && (
        <button
          type="button"
          className="icon-button"
          aria-label={`Close tab: ${title}`}
          onClick={() => closeTab(id)}
        >
          <X />
        </button>
      )}
    </li>
  );
}
