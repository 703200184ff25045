// The routes. Home and the Inbox are in the first bundle; the others follow it.

import { Compass } from "lucide-react";
import { Link, Route, Switch, useLocation } from "wouter";
import type { Status } from "../api/types";
import { useCommand } from "../commands/commands";
import { HomePage } from "../home/HomePage";
import { NewConversationPage } from "../home/NewConversationPage";
import { InboxPage } from "../inbox/InboxPage";
import { later, usePrefetch } from "../lib/later";
import { Boundary } from "../ui/Boundary";
import { Empty, Problem } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { flipTheme } from "./appearance";

const Conversation = later(
  async () => (await import("../conversation/ConversationPage")).ConversationPage,
);
const Projects = later(async () => (await import("../worktrees/ProjectsPage")).ProjectsPage);
const Issues = later(async () => (await import("../issues/IssuesPage")).IssuesPage);
const Machines = later(async () => (await import("../machines/MachinesPage")).MachinesPage);
const Settings = later(async () => (await import("../settings/SettingsPage")).SettingsPage);

// It would otherwise wait for the node's first answer.
if (location.pathname.startsWith("/conversations/")) Conversation.load().catch(() => {});

export function Pages({ node }: { node: Status }) {
  const [path, navigate] = useLocation();
  useCommand({ id: "go.home", run: () => navigate("/") });
  useCommand({ id: "go.inbox", run: () => navigate("/inbox") });
  useCommand({ id: "go.projects", run: () => navigate("/projects") });
  useCommand({ id: "go.issues", run: () => navigate("/issues") });
  useCommand({ id: "go.machines", run: () => navigate("/machines") });
  useCommand({ id: "go.settings", run: () => navigate("/settings") });
  useCommand({ id: "go.shortcuts", run: () => navigate("/settings/shortcuts") });
  useCommand({ id: "view.theme", run: flipTheme });
  usePrefetch(Conversation, Projects, Issues, Machines, Settings);

  return (
    <Boundary key={path.startsWith("/settings") ? "settings" : path} fallback={crashed}>
      <Switch>
        <Route path="/">
          <HomePage />
        </Route>
        <Route path="/inbox">
          <InboxPage />
        </Route>
        <Route path="/conversations/new">
          <NewConversationPage />
        </Route>
        <Route path="/conversations/:id">{({ id }) => <Conversation id={id} />}</Route>
        <Route path="/projects">
          <Projects />
        </Route>
        <Route path="/issues">
          <Issues />
        </Route>
        <Route path="/machines">
          <Machines node={node} />
        </Route>
        <Route path="/settings/:section?">
          {({ section }) => <Settings node={node} section={section} />}
        </Route>
        <Route>
          <PageHeader title="Not found" />
          <Empty icon={Compass} title="There is no such page">
            <Link href="/" className="button">
              Go to Home
            </Link>
          </Empty>
        </Route>
      </Switch>
    </Boundary>
  );
}

function crashed(error: Error) {
  return (
    <>
      <PageHeader title="Something went wrong" />
      <Problem error={error} retry={() => location.reload()} />
    </>
  );
}
