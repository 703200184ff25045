import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, SearchIcon } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { call } from "../api/client";
import { fetchRows, known } from "../api/queries";
import { matching } from "../lib/match.logic";
import { useStore } from "../lib/store";
import { clean } from "../lib/text.logic";
import { conversationPath, useOpenId } from "../routes";
import { searchFor } from "../search/searching";
import { LeadMark, titleOf } from "../ui/Marks";
import { Picker, type Option } from "../ui/Picker";
import { commandIds } from "./catalog";
import { offered } from "./commands";
import { Keys } from "./Keys";

const RECENT = 5;
const FOUND = 20;

/** The commands that can run here, and every machine's conversations by title. */
export function Palette({ onClose }: { onClose: () => void }) {
  const [query, setQuery] = useState("");
  const typed = query.trim();
  const commands = matching(useCommands(), typed, ({ label }) => label);
  const conversations = useConversations(typed);
  const search: Option = {
    key: "search",
    icon: <SearchIcon />,
    label: `Search messages for “${typed}”`,
    run: () => searchFor(typed),
  };
  const groups = typed
    ? [
        { name: "Commands", options: commands },
        { name: "Conversations", options: conversations },
        { name: "Messages", options: [search] },
      ]
    : [
        { name: "Recent", options: conversations },
        { name: "Commands", options: commands },
      ];
  return (
    <Picker
      label="Command palette"
      placeholder="Type a command, or a conversation's title…"
      empty="Nothing matches"
      {...{ groups, query, setQuery, onClose }}
    />
  );
}

function useCommands(): Option[] {
  const all = useStore(offered);
  return commandIds.flatMap((id) => {
    const command = all.findLast((other) => other.id === id);
    if (!command || id === "go.palette") return [];
    const { title: label, run } = command;
    return [{ key: id, icon: <ChevronRight />, label, aside: <Keys command={id} />, run }];
  });
}

/** The rows that the page knows match at once, and the node adds the others to them. */
function useConversations(typed: string): Option[] {
  const filter = { title: typed, limit: FOUND };
  useQuery({
    queryKey: ["titled", typed],
    queryFn: () => fetchRows(async () => (await call({ type: "list", filter })).conversations),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const open = useOpenId();
  const rows = useStore(known).map(({ row }) => row);
  const shown = typed
    ? matching(rows, typed, ({ title }) => title).slice(0, FOUND)
    : rows.filter((row) => row.id !== open && !row.archived).slice(0, RECENT);
  return shown.map((row) => ({
    key: row.id,
    icon: <LeadMark row={row} />,
    label: titleOf(row),
    aside: [row.archived && "Archived", clean(row.project.name), !row.local && row.machine]
      .filter(Boolean)
      .join(" · "),
    run: () => navigate(conversationPath(row.id)),
  }));
}
