import { Progress } from "@base-ui/react/progress";
import {
  CircleDot,
  Command,
  FolderGit2,
  House,
  Inbox,
  MonitorSmartphone,
  PanelLeft,
  PanelRightClose,
  PanelRightOpen,
  Settings,
  TriangleAlert,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Job, Status } from "../api/types";
import { NewBar } from "../home/NewBar";
import icon from "../icon.svg";
import { panelOpen, showPanel } from "../inbox/panel";
import { useWaiting } from "../inbox/useInbox";
import { useStore } from "../lib/store";
import { count, grouped } from "../lib/text.logic";
import { ProjectList } from "../list/ProjectList";
import { Search } from "../search/Search";
import { IconButton } from "../ui/IconButton";
import { showSidebar, wide } from "./frame";
import { layer } from "./layer";

const jobNames: Record<Job, string> = {
  import: "Reading history",
  receive: "Receiving from other machines",
  index: "Indexing",
};

/** Search, the pages, the list by project, and work under way. */
export function Sidebar({ node }: { node: Status }) {
  const online = node.peers.filter((peer) => peer.online).length;
  return (
    <nav className="sidebar" aria-label="Conversations">
      <header>
        <span className="brand grow">
          <img src={icon} alt="" />
          <strong>pan</strong>
          <span className="muted truncate">{node.machine}</span>
        </span>
        <IconButton
          icon={PanelLeft}
          label="Hide the sidebar"
          command="view.sidebar"
          onClick={() => showSidebar(false)}
        />
      </header>
      <NewBar />
      <Search node={node}>
        <div className="places">
          <Place href="/" icon={House} name="Home" />
          <div className="with-tool">
            <Place href="/inbox" icon={Inbox} name="Inbox">
              <WaitingCount />
            </Place>
            <PanelButton />
          </div>
        </div>
        <ProjectList />
      </Search>
      <footer>
        {node.progress.map(({ job, done, total }) => (
          <Progress.Root key={job} className="progress" value={done} max={Math.max(total, 1)}>
            <Progress.Label>{jobNames[job]}</Progress.Label>
            <span>{total > 0 && `${grouped(done)} of ${grouped(total)}`}</span>
            <Progress.Track className="track">
              <Progress.Indicator />
            </Progress.Track>
          </Progress.Root>
        ))}
        <Place href="/projects" icon={FolderGit2} name="Projects" />
        <Place href="/issues" icon={CircleDot} name="Issues" />
        <Place href="/machines" icon={MonitorSmartphone} name="Machines">
          {node.warnings.length > 0 ? (
            <span className="chip warning">
              <TriangleAlert />
              {count(node.warnings.length, "warning")}
            </span>
          ) : (
            <span className="aside">
              {node.peers.length === 0
                ? "Add one"
                : `${online + 1} of ${node.peers.length + 1} online`}
            </span>
          )}
        </Place>
        <div className="with-tool">
          <Place href="/settings" icon={Settings} name="Settings" />
          <IconButton
            icon={Command}
            label="Command palette"
            command="go.palette"
            onClick={() => layer.set({ is: "palette" })}
          />
        </div>
      </footer>
    </nav>
  );
}

function Place(props: { href: string; icon: LucideIcon; name: string; children?: ReactNode }) {
  const { href, icon: Icon, name, children } = props;
  const [path] = useLocation();
  const current = path === href || path.startsWith(`${href}/`);
  return (
    <Link href={href} className="row" aria-current={current && "page"}>
      <Icon />
      <span className="grow">{name}</span>
      {children}
    </Link>
  );
}

function PanelButton() {
  const [open, fits] = [useStore(panelOpen), useStore(wide)];
  if (!fits) return null;
  return (
    <IconButton
      icon={open ? PanelRightClose : PanelRightOpen}
      label={open ? "Hide the Inbox panel" : "Keep the Inbox beside other pages"}
      command="view.inbox"
      onClick={() => showPanel(!open)}
    />
  );
}

function WaitingCount() {
  const waiting = useWaiting().length;
  if (waiting === 0) return null;
  return (
    <span className="badge">
      {waiting}
      <span className="unseen"> waiting</span>
    </span>
  );
}
