import { useLocation } from "wouter";
import { useCommand } from "../commands/commands";
import { panelOpen, showPanel } from "../inbox/panel";
import { later } from "../lib/later";
import { useStore } from "../lib/store";
import { Boundary } from "../ui/Boundary";
import { Problem } from "../ui/Notices";
import { wide } from "./frame";

const InboxPanel = later(async () => (await import("../inbox/InboxPanel")).InboxPanel);

/** The Inbox's panel, if it is wanted and has room. Without room its command opens the page. */
export function Beside() {
  const [path, navigate] = useLocation();
  const [open, fits] = [useStore(panelOpen), useStore(wide)];
  useCommand({ id: "view.inbox", run: () => (fits ? showPanel(!open) : navigate("/inbox")) });
  if (!open || !fits || path === "/inbox") return null;
  return (
    <div className="beside">
      <Boundary fallback={failed}>
        <InboxPanel />
      </Boundary>
    </div>
  );
}

function failed(error: Error) {
  return <Problem error={error} retry={() => location.reload()} />;
}
