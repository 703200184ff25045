import "./conversation.css";

import { Bot, MessageSquareDashed, SearchX } from "lucide-react";
import { Link, Redirect, useSearchParams } from "wouter";
import { ApiError } from "../api/client";
import { useConversation } from "../api/queries";
import { Dock } from "../composer/Dock";
import { useStore } from "../lib/store";
import { conversationPath } from "../routes";
import { Timeline } from "../timeline/Timeline";
import { useReader } from "../timeline/useReader";
import { Callout, Empty, Loading, Problem, Sentence } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { Bookmarks } from "./Bookmarks";
import { Header } from "./Header";
import { Subagents, Task } from "./Subagents";

/** One conversation, or one of its subagents, at the place that the address names. */
export function ConversationPage({ id }: { id: string }) {
  const [query] = useSearchParams();
  const place = { item: query.get("item"), subagent: query.get("subagent") };
  const { conversation, error: rowError, refetch } = useConversation(id);
  const { reader, key } = useReader(id, place);
  const stretch = useStore(reader.stretch);
  const error = useStore(reader.error);

  if (stretch && stretch.conversation !== id)
    return <Redirect replace to={conversationPath(stretch.conversation, place)} />;
  if (!conversation && rowError instanceof ApiError && rowError.kind === "not_found")
    return <Missing error={rowError} />;

  const failure = error ?? (conversation ? null : rowError);
  const retry = () => Promise.all([refetch(), reader.update()]);
  return (
    <>
      {conversation ? (
        <Header conversation={conversation}>
          <Subagents id={id} names={stretch?.subagents ?? []} current={place.subagent} />
          <Bookmarks id={id} />
        </Header>
      ) : (
        <PageHeader title="Conversation" />
      )}
      {place.subagent && (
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
      {failure && <Problem error={failure} retry={retry} />}
      {stretch?.lost && (
        <Callout>That message is no longer on this timeline, so this is its end.</Callout>
      )}
      {!stretch ? (
        <div className="grow">{!failure && <Loading />}</div>
      ) : stretch.items.length === 0 ? (
        <Empty icon={MessageSquareDashed} title="No messages yet">
          <p>They appear here as the agent writes them.</p>
        </Empty>
      ) : (
        <Timeline
          key={`${key} ${stretch.opening}`}
          reader={reader}
          stretch={stretch}
          subagent={place.subagent}
          cwd={conversation?.cwd ?? null}
          target={place.item ?? undefined}
        />
      )}
      {conversation && <Dock conversation={conversation} />}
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
