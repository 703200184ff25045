import "./list.css";

import { Link } from "wouter";
import { known, NEWEST, status, useNewest } from "../api/queries";
import type { Conversation } from "../api/types";
import { ConversationArea } from "../conversation/ConversationMenu";
import { useWaiting } from "../inbox/useInbox";
import { stateLabel } from "../lib/state.logic";
import { useStore } from "../lib/store";
import { clean } from "../lib/text.logic";
import { Problem } from "../ui/Notices";
import { ConversationRow } from "./ConversationRow";

const WAITING = 4;
const RECENT = 6;

/** The first few conversations that need the user, and the newest of the others. */
export function Recent() {
  const { isSuccess, error, refetch } = useNewest(undefined, NEWEST);
  const waiting = useWaiting().slice(0, WAITING);
  const newest = useStore(known)
    .slice(0, NEWEST)
    .map(({ row }) => row)
    .filter((row) => !row.archived && !waiting.includes(row))
    .slice(0, RECENT);
  const none = useStore(status, (node) => node?.conversations === 0 && node.progress.length === 0);

  if (error) return <Problem error={error} retry={refetch} />;
  if (!isSuccess) return null;
  if (none && newest.length + waiting.length === 0)
    return (
      <p className="hint">
        Conversations that you start in a terminal appear here too, and so do those of{" "}
        <Link href="/machines" className="text-link">
          your other machines
        </Link>
        .
      </p>
    );
  return (
    <ConversationArea>
      <div className="recent">
        <Rows name="Needs you" rows={waiting} named />
        <Rows name="Recent" rows={newest} />
      </div>
    </ConversationArea>
  );
}

function Rows({ name, rows, named }: { name: string; rows: Conversation[]; named?: boolean }) {
  if (rows.length === 0) return null;
  return (
    <section>
      <h2>{name}</h2>
      {rows.map((row) => (
        <ConversationRow
          key={row.id}
          row={row}
          where={`${named ? `${stateLabel(row)} · ` : ""}${clean(row.project.name)}`}
        />
      ))}
    </section>
  );
}
