import "./worktrees.css";

import { FolderGit2, ListX, SquarePen, SquareTerminal } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { call } from "../api/client";
import { useProjects } from "../api/queries";
import type { ProjectRow } from "../api/types";
import { lastFolder } from "../home/choices";
import { clean, count, NO_PROJECT } from "../lib/text.logic";
import { layer } from "../shell/layer";
import { openShell } from "../terminal/shells";
import { IconButton } from "../ui/IconButton";
import { Loading, Problem } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { report } from "../ui/Toasts";
import { Worktrees } from "./Worktrees";

/** The worktrees that pan has made, and every project. */
export function ProjectsPage() {
  const { data, error, refetch } = useProjects();
  const projects = data?.filter(({ key }) => key !== NO_PROJECT);
  return (
    <>
      <PageHeader title="Projects">
        <h1 className="grow">Projects</h1>
        <button
          type="button"
          className="button primary"
          onClick={() => layer.set({ is: "project" })}
        >
          Add a project
        </button>
      </PageHeader>
      <div className="sheet">
        <Worktrees />
        <section aria-label="All projects">
          <h2>All projects</h2>
          <p className="muted">Those in which an agent has worked, and those that you added.</p>
          {error && <Problem error={error} retry={refetch} />}
          {!projects ? (
            !error && <Loading />
          ) : projects.length === 0 ? (
            <p className="card hint">None yet. Add a folder, or clone a repository.</p>
          ) : (
            <ul className="card">
              {projects.map((project) => (
                <Project key={project.key} project={project} />
              ))}
            </ul>
          )}
        </section>
      </div>
    </>
  );
}

function Project({ project: { key, name, folder, conversations } }: { project: ProjectRow }) {
  return (
    <li className="entry checkout">
      <span className="tile">
        <FolderGit2 />
      </span>
      <div className="grow">
        <p className="strong truncate">{clean(name)}</p>
        <p className="aside truncate" title={folder ?? undefined}>
          {count(conversations, "conversation")} · {clean(folder ?? "not on this machine")}
        </p>
      </div>
      {folder && (
        <div className="tools">
          {conversations === 0 && (
            <IconButton
              icon={ListX}
              label="Take off the list"
              onClick={() => call({ type: "remove_project", project: key }).catch(report)}
            />
          )}
          <IconButton
            icon={SquareTerminal}
            label="Open a terminal"
            onClick={() => openShell({ cwd: folder })}
          />
          <IconButton icon={SquarePen} label="New conversation" onClick={() => begin(folder)} />
        </div>
      )}
    </li>
  );
}

function begin(folder: string): void {
  lastFolder.set(folder);
  navigate("/conversations/new");
}
