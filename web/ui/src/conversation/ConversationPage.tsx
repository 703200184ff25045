import "./conversation.css";

import { Bot, SearchX } from "lucide-react";
import { useEffect, useLayoutEffect } from "react";
import { Link, Redirect, useSearchParams } from "wouter";
import { ApiError } from "../api/client";
import { useConversation } from "../api/queries";
import { BranchBar, Lost, TreeButton } from "../branching/BranchButtons";
import { Dock } from "../composer/Dock";
import { useStore } from "../lib/store";
import { ChangesButton, ReviewPanel } from "../review/ChangesButton";
import { review, useOpenedReview } from "../review/state";
import { conversationPath } from "../routes";
import { resolveTab } from "../shell/tabs";
import { SummaryButton } from "../summaries/SummaryButton";
import { Panes, ViewToggle } from "../terminal/Panes";
import { showTimeline, useTerminalView } from "../terminal/views";
import { Timeline } from "../timeline/Timeline";
import { useReader } from "../timeline/useReader";
import { Empty, Loading, Problem, Sentence } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { useReopening } from "../unattended/orders";
import { Activity } from "../worktrees/Activity";
import { Bookmarks } from "./Bookmarks";
import { Header } from "./Header";
import { Subagents, Task } from "./Subagents";
import { Usage } from "./Usage";

/** One conversation, or one of its subagents, at the place that the address names. */
export function ConversationPage({ id }: { id: string }) {
  const [query] = useSearchParams();
  const place = {
    item: query.get("item"),
    subagent: query.get("subagent"),
    branch: query.get("branch"),
  };
  const { conversation, error: rowError, refetch } = useConversation(id);
  useReopening(id, conversation?.local);
  const { reader, key } = useReader(id, place);
  const stretch = useStore(reader.stretch);
  const error = useStore(reader.error);
  const view = useTerminalView(id);
  const sought = (place.item ?? place.subagent) && key;
  useEffect(() => void (sought && showTimeline(id)), [id, sought]);
  const opened = useOpenedReview(id);
  useEffect(() => void ((sought || view) && review(id, undefined)), [id, sought, view]);
  const meant = stretch?.conversation ?? id;
  const isAlias = meant !== id && !conversation;
  useLayoutEffect(() => void (isAlias && resolveTab(id, meant)), [id, isAlias, meant]);

  if (meant !== id) return <Redirect replace to={conversationPath(meant, place)} />;
  if (!conversation && rowError instanceof ApiError && rowError.kind === "not_found")
    return <Missing error={rowError} />;

  const failure = error ?? (conversation ? null : rowError);
  const retry = () => Promise.all([refetch(), reader.update()]);
  return (
    <>
      {conversation ? (
        <Header conversation={conversation}>
          <Usage conversation={conversation} />
          <Subagents id={id} names={stretch?.subagents ?? []} current={place.subagent} />
          <ChangesButton conversation={conversation} />
          <TreeButton conversation={conversation} />
          <SummaryButton conversation={conversation} />
          <Bookmarks id={id} />
          <Activity id={id} />
          <ViewToggle id={id} />
        </Header>
      ) : (
        <PageHeader title="Conversation" />
      )}
      {place.subagent && !view && (
        <div className="subagent-bar">
          <Bot />
          <span className="grow truncate">
            <strong>Subagent</strong> · <Task id={id} subagent={place.subagent} />
          </span>
          <Link href={conversationPath(id)} className="button">
            Back to the conversation
          </Link>
        </div>
      )}
      {place.branch && !view && <BranchBar id={id} version={place.branch} />}
      {failure && <Problem error={failure} retry={retry} />}
      {stretch?.lost && <Lost id={id} item={place.branch || place.subagent ? null : place.item} />}
      {conversation && view ? (
        <Panes conversation={conversation} view={view} />
      ) : conversation && opened ? (
        <ReviewPanel conversation={conversation} opened={opened} />
      ) : !stretch || !conversation ? (
        <div className="grow">{!failure && <Loading />}</div>
      ) : (
        <Timeline
          key={`${key} ${stretch.opening}`}
          reader={reader}
          stretch={stretch}
          subagent={place.subagent}
          conversation={conversation}
          left={place.branch !== null}
          target={place.item ?? undefined}
        />
      )}
      {conversation && !view && !opened && !place.branch && <Dock conversation={conversation} />}
    </>
  );
}

function Missing({ error }: { error: ApiError }) {
  return (
    <>
      <PageHeader title="Not found" />
      <Empty icon={SearchX} title="Conversation not found">
        <p>
          <Sentence text={error.message} />
        </p>
        <Link href="/" className="button">
          Go to Home
        </Link>
      </Empty>
    </>
  );
}
