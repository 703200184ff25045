import { MessagesSquare } from "lucide-react";
import { memo, useRef, useState } from "react";
import { VList, type VListHandle } from "virtua";
import { Link } from "wouter";
import { known, useNewest } from "../api/queries";
import type { Conversation, Status } from "../api/types";
import { useStore } from "../lib/store";
import { count } from "../lib/text.logic";
import { conversationPath } from "../routes";
import { Age } from "../ui/Age";
import { AgentIcon, Marks, titleOf } from "../ui/Marks";
import { Empty, Loading, Problem } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";

const PAGE = 200;
const ROW_HEIGHT = 40;

/** Every machine's conversations, newest first, fetched as the reader scrolls. */
export function Recent({ node }: { node: Status }) {
  const [wanted, setWanted] = useState(PAGE);
  const { data, error, refetch } = useNewest(undefined, wanted);
  const loaded = data !== undefined;
  // Beyond what was asked for, the known rows have gaps.
  const rows = useStore(known).slice(0, loaded ? wanted : wanted - PAGE);
  const list = useRef<VListHandle>(null);
  const onScroll = (offset: number) => {
    const lastSeen = (offset + (list.current?.viewportSize ?? 0)) / ROW_HEIGHT;
    if (rows.length === wanted && lastSeen > wanted - PAGE / 4) setWanted(wanted + PAGE);
  };

  return (
    <>
      <PageHeader title="Conversations">
        <h1>Conversations</h1>
        {node.conversations > 0 && (
          <span className="aside">{node.conversations.toLocaleString("en")}</span>
        )}
      </PageHeader>
      {rows.length > 0 ? (
        <VList ref={list} className="recent" data={rows} itemSize={ROW_HEIGHT} onScroll={onScroll}>
          {({ row }) => <Row key={row.id} row={row} />}
        </VList>
      ) : loaded && node.progress.length === 0 ? (
        <Empty icon={MessagesSquare} title="No conversations yet">
          <p>
            Run <code>claude</code> or <code>codex</code> in a terminal and the conversation appears
            here as you work.
          </p>
          <Link href="/machines" className="button">
            Add another machine
          </Link>
        </Empty>
      ) : (
        !error && <Loading label={loaded ? "Reading your history…" : undefined} />
      )}
      {error && <Problem error={error} retry={refetch} />}
    </>
  );
}

const Row = memo(function Row({ row }: { row: Conversation }) {
  return (
    <Link href={conversationPath(row.id)} className="recent-row">
      <AgentIcon harness={row.harness} />
      <span className="title truncate">{titleOf(row)}</span>
      <Marks conversation={row} />
      <span className="aside truncate where">{row.project.name}</span>
      <span className="aside prompts">{count(row.prompts, "prompt")}</span>
      <span className="aside age">
        <Age at={row.updated_at} />
      </span>
    </Link>
  );
});
