import { Progress } from "@base-ui/react/progress";
import { MonitorSmartphone, TriangleAlert } from "lucide-react";
import { Link, useRoute } from "wouter";
import type { Job, Status } from "../api/types";
import icon from "../icon.svg";
import { count } from "../lib/text.logic";
import { ProjectList } from "../list/ProjectList";
import { Search } from "../list/Search";
import { ThemeButton } from "./Theme";

const jobNames: Record<Job, string> = {
  import: "Reading history",
  receive: "Receiving from other machines",
  index: "Indexing",
};

/** Search, the list by project, work under way, and the way to Machines. */
export function Sidebar({ node }: { node: Status }) {
  const [onMachines] = useRoute("/machines");
  const online = node.peers.filter((peer) => peer.online).length;
  return (
    <nav className="sidebar" aria-label="Conversations">
      <header>
        <Link href="/" className="brand">
          <img src={icon} alt="" />
          <strong>pan</strong>
          <span className="muted truncate">{node.machine}</span>
        </Link>
        <ThemeButton />
      </header>
      <Search machine={node.machine}>
        <ProjectList />
      </Search>
      <footer>
        {node.progress.map(({ job, done, total }) => (
          <Progress.Root key={job} className="progress" value={done} max={Math.max(total, 1)}>
            <Progress.Label>{jobNames[job]}</Progress.Label>
            <span>
              {total > 0 && `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`}
            </span>
            <Progress.Track className="track">
              <Progress.Indicator />
            </Progress.Track>
          </Progress.Root>
        ))}
        <Link href="/machines" className="row" aria-current={onMachines && "page"}>
          <MonitorSmartphone />
          <span className="grow">Machines</span>
          {node.warnings.length > 0 && (
            <span className="chip warning">
              <TriangleAlert />
              {count(node.warnings.length, "warning")}
            </span>
          )}
          <span className="aside">
            {node.peers.length === 0
              ? "Add one"
              : `${online + 1} of ${node.peers.length + 1} online`}
          </span>
        </Link>
      </footer>
    </nav>
  );
}
