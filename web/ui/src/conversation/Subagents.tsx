import { useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { call } from "../api/client";
import { firstLine } from "../lib/text.logic";
import { jumpTo } from "../routes";
import { Menu, MenuChoice, MenuLabel } from "../ui/Menu";

/** The way to each subagent's timeline. */
export function Subagents(props: { id: string; names: string[]; current: string | null }) {
  const { id, names, current } = props;
  if (names.length === 0) return null;
  const trigger = (
    <button type="button" className="button quiet" title="Subagents">
      <Bot />
      <span className="unseen">Subagents </span>
      {names.length}
    </button>
  );
  return (
    <Menu trigger={trigger} align="end">
      <MenuLabel>Subagents</MenuLabel>
      {names.map((subagent) => (
        <MenuChoice
          key={subagent}
          icon={Bot}
          chosen={subagent === current}
          onClick={() => jumpTo(id, { subagent })}
        >
          <Task id={id} subagent={subagent} />
        </MenuChoice>
      ))}
    </Menu>
  );
}

/** The start of what a subagent was asked, which says more than its name. */
export function Task({ id, subagent }: { id: string; subagent: string }) {
  const { data } = useQuery({
    queryKey: ["task", id, subagent],
    queryFn: () =>
      call({ type: "timeline", id, subagent, window: { at: "first" }, limit: 1, whole: false }),
  });
  return firstLine(data?.items[0]?.text ?? "") || subagent;
}
