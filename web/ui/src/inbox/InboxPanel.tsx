import "./panel.css";

import { Maximize2, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { useFocusWithin } from "../lib/focus";
import { useStore } from "../lib/store";
import { useOpenId } from "../routes";
import { IconButton } from "../ui/IconButton";
import { Board, Needs, WithRows } from "./Board";
import { focusWanted, showPanel } from "./panel";
import { useBoard } from "./useBoard";
import { select } from "./useInbox";

/** The Inbox beside another page. It leaves that page its keys unless it has the focus. */
export function InboxPanel() {
  const panel = useRef<HTMLElement>(null);
  const focused = useFocusWithin(panel);
  const wanted = useStore(focusWanted);
  // This runs after the rows have taken it. Without any, a first one must not take it later.
  useEffect(() => void (wanted && focusWanted.set(false)), [wanted]);
  return (
    <aside ref={panel} className="inbox-panel" aria-label="Inbox">
      <header>
        <h2>Inbox</h2>
        <Needs />
        <IconButton
          icon={Maximize2}
          label="Open as a page"
          command="go.inbox"
          onClick={() => navigate("/inbox")}
        />
        <IconButton
          icon={X}
          label="Close the Inbox panel"
          command="view.inbox"
          onClick={() => showPanel(false)}
        />
      </header>
      <WithRows>
        <Rows focused={focused} wanted={wanted} />
      </WithRows>
    </aside>
  );
}

function Rows({ focused, wanted }: { focused: boolean; wanted: boolean }) {
  const [walk, open] = [useBoard(focused), useOpenId()];
  // The selection follows the open conversation, and goes back to it when the focus leaves.
  useEffect(() => select(open), [open]);
  useEffect(() => select(focused ? undefined : open), [open, focused]);

  const arrive = useEffectEvent(walk.arrive);
  useEffect(() => void (wanted && arrive()), [wanted]);

  return (
    <div className="inbox-rows" data-marked={focused || walk.chosen?.key === open}>
      <Board walk={walk} compact />
    </div>
  );
}
