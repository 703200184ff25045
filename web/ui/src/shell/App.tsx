import "./shell.css";

import { KeyRound, Unplug } from "lucide-react";
import { connection } from "../api/client";
import { status } from "../api/queries";
import type { Status } from "../api/types";
import { useCommand } from "../commands/commands";
import { useEscape } from "../commands/escape";
import { Attention } from "../inbox/Attention";
import { useStore } from "../lib/store";
import { Drawer } from "../terminal/Drawer";
import { Command } from "../ui/Copy";
import { Empty, Loading, Spinner } from "../ui/Notices";
import { Beside } from "./Beside";
import { drawerOpen, phone, showSidebar, sidebarHidden } from "./frame";
import { Layers } from "./Layers";
import { Pages } from "./Pages";
import { Sidebar } from "./Sidebar";
import { TabBar } from "./TabBar";

/** The whole page: the door until the node has answered, then the sidebar and a route. */
export function App() {
  const link = useStore(connection);
  const node = useStore(status);
  if (link === "signed-out") return <SignedOut />;
  if (node) return <Frame node={node} offline={link === "offline"} />;
  return (
    <main className="door">
      {link === "offline" ? <Unreachable /> : <Loading label="Connecting…" />}
    </main>
  );
}

function Frame({ node, offline }: { node: Status; offline: boolean }) {
  const [narrow, drawn, hidden] = [useStore(phone), useStore(drawerOpen), useStore(sidebarHidden)];
  const shown = narrow ? drawn : !hidden;
  useCommand({ id: "view.sidebar", run: () => showSidebar(!shown) });
  useEscape(() => showSidebar(false), drawn);

  return (
    <div className="app" data-sidebar={shown} data-offline={offline}>
      <Sidebar node={node} />
      {drawn && (
        <button
          type="button"
          className="backdrop"
          aria-label="Back to the page"
          onClick={() => showSidebar(false)}
        />
      )}
      <div className="workspace" inert={drawn}>
        <section aria-label="Tabs">
          <TabBar />
        </section>
        <main>
          <Pages node={node} />
        </main>
        <Drawer />
      </div>
      <Beside />
      {offline && (
        <output className="offline">
          <Spinner />
          <span>
            Reconnecting to {node.machine}… If it has stopped, run <code>pan</code> there.
          </span>
        </output>
      )}
      <Attention />
      <Layers />
    </div>
  );
}

function SignedOut() {
  return (
    <main className="door">
      <Empty icon={KeyRound} title="This browser is not signed in">
        <p>
          Run this on the machine whose dashboard you want. It opens or prints a link that signs you
          in.
        </p>
        <Command line="pan" />
      </Empty>
    </main>
  );
}

function Unreachable() {
  return (
    <Empty icon={Unplug} title="The node is not answering">
      <p>Start it, and this page connects by itself.</p>
      <Command line="pan" />
    </Empty>
  );
}
