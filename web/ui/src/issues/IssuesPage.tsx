import "./issues.css";

import { useQuery } from "@tanstack/react-query";
import { CircleDot } from "lucide-react";
import { useMemo } from "react";
import { call } from "../api/client";
import { fetchRows, known } from "../api/queries";
import type { Project } from "../api/types";
import { ConversationArea } from "../conversation/ConversationMenu";
import { usePlaces } from "../home/places";
import { stateLabel } from "../lib/state.logic";
import { useStore } from "../lib/store";
import { clean } from "../lib/text.logic";
import { ConversationRow } from "../list/ConversationRow";
import { Badge } from "../pulls/Badge";
import { IssueChip } from "../pulls/IssueChip";
import { shown } from "../pulls/pulls.logic";
import { Empty, Loading, Problem } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { issueKey, issuesByProject, type LinkedIssue } from "./issues.logic";

/** Every issue that a conversation is linked to, with those conversations and their pull requests. */
export function IssuesPage() {
  const { isPending, error, refetch } = useQuery({
    queryKey: ["with-issue"],
    queryFn: () =>
      fetchRows(
        async () => (await call({ type: "list", filter: { has_issue: true } })).conversations,
      ),
    gcTime: 0,
  });
  const all = useStore(known);
  const projects = useMemo(() => issuesByProject(all.map(({ row }) => row)), [all]);
  return (
    <>
      <PageHeader title="Issues" />
      {error ? (
        <Problem error={error} retry={refetch} />
      ) : isPending ? (
        <Loading />
      ) : projects.length === 0 ? (
        <Empty icon={CircleDot} title="No issue is linked">
          <p>Choose “Link an issue…” in a conversation’s menu, and the issue appears here.</p>
        </Empty>
      ) : (
        <ConversationArea>
          <div className="sheet">
            {projects.map((group) => (
              <ProjectIssues key={group.project.key} {...group} />
            ))}
          </div>
        </ConversationArea>
      )}
    </>
  );
}

function ProjectIssues({ project, issues }: { project: Project; issues: LinkedIssue[] }) {
  const cwd = usePlaces().find(({ key }) => key === project.key)?.folder ?? null;
  // Only the forge knows titles. Without them the list is still whole, so a failure goes unsaid.
  const { data } = useQuery({
    queryKey: ["issue-titles", cwd],
    queryFn: () => call({ type: "issues", id: null, cwd, query: "" }),
    enabled: cwd !== null && issues.some(({ key }) => key.includes("#")),
    staleTime: 60_000,
    refetchOnWindowFocus: false,
  });
  const told = new Map(data?.issues.map((issue) => [issueKey(issue.link, project.key), issue]));
  return (
    <section className="project-issues">
      <h2 className="truncate">{clean(project.name)}</h2>
      {issues.map(({ key, link, rows, pulls }) => {
        const forged = told.get(key);
        return (
          <div key={key} className="card issue">
            <h3>
              <IssueChip issue={forged?.title ? forged.link : link} />
              <span className="grow truncate">{clean(forged?.title ?? "")}</span>
              {forged?.closed && <span className="aside">Closed</span>}
              {shown(pulls, true).map((pull) => (
                <Badge key={pull.url} link={pull} />
              ))}
            </h3>
            {rows.map((row) => (
              <ConversationRow
                key={row.id}
                row={row}
                where={row.archived ? "Archived" : stateLabel(row)}
              />
            ))}
          </div>
        );
      })}
    </section>
  );
}
