import "./shell.css";

import { Compass, KeyRound, Unplug } from "lucide-react";
import { Link, Route, Switch, useLocation } from "wouter";
import { connection } from "../api/client";
import { status } from "../api/queries";
import { ConversationPage } from "../conversation/ConversationPage";
import { useStore } from "../lib/store";
import { Recent } from "../list/Recent";
import { MachinesPage } from "../machines/MachinesPage";
import { Boundary } from "../ui/Boundary";
import { Command } from "../ui/Copy";
import { Empty, Loading, Problem, Spinner } from "../ui/Notices";
import { Sidebar } from "./Sidebar";

/** The whole page: the door until the node has answered, then the sidebar and a route. */
export function App() {
  const link = useStore(connection);
  const node = useStore(status);
  const [path] = useLocation();

  if (link === "signed-out") return <SignedOut />;
  if (!node)
    return (
      <main className="door">
        {link === "offline" ? <Unreachable /> : <Loading label="Connecting…" />}
      </main>
    );
  return (
    <div className="app" data-home={path === "/"} data-offline={link === "offline"}>
      {link === "offline" && (
        <output className="offline">
          <Spinner />
          <span>
            Reconnecting to {node.machine}… If it has stopped, run <code>pan</code> there.
          </span>
        </output>
      )}
      <Sidebar node={node} />
      <main>
        <Boundary key={path} fallback={crashed}>
          <Switch>
            <Route path="/">
              <Recent node={node} />
            </Route>
            <Route path="/conversations/:id">{({ id }) => <ConversationPage id={id} />}</Route>
            <Route path="/machines">
              <MachinesPage node={node} />
            </Route>
            <Route>
              <Empty icon={Compass} title="There is no such page">
                <Link href="/" className="button">
                  All conversations
                </Link>
              </Empty>
            </Route>
          </Switch>
        </Boundary>
      </main>
    </div>
  );
}

function crashed(error: Error) {
  return <Problem error={error} retry={() => location.reload()} />;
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
