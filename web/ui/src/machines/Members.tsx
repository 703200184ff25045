// The member list, with the machines that are out.

import { useQuery } from "@tanstack/react-query";
import { Ellipsis, Monitor, MonitorOff, Server, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { call } from "../api/client";
import type { Status } from "../api/types";
import { LeaveDialog } from "../keeping/LeaveDialog";
import { clean, count } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { Menu, MenuItem } from "../ui/Menu";
import { MemberDialog, type Change } from "./MemberDialog";
import { formerDetail, formerState, peerDetail } from "./members.logic";

export function Members({ node }: { node: Status }) {
  const [change, setChange] = useState<Change | null>(null);
  const [leaving, setLeaving] = useState(false);
  const former = useQuery({
    // A machine leaves the peers, or raises a warning, as it becomes one of these.
    queryKey: ["former", node.peers.map(({ id }) => id), node.warnings],
    queryFn: () => call({ type: "former" }),
    placeholderData: (last) => last,
    staleTime: 0,
  });
  const item = (label: string, verb: Change["verb"], id: string, name: string) => (
    <MenuItem danger={verb === "remove"} onClick={() => setChange({ verb, id, name })}>
      {label}
    </MenuItem>
  );
  return (
    <>
      <ul className="card" aria-label="Machines">
        <Machine
          icon={Monitor}
          name={node.machine}
          detail={`${count(node.conversations, "conversation")} · listening on ${node.listen}`}
          state="This machine"
          online
        >
          {item("Rename…", "rename", node.id, node.machine)}
          {item("Change the key…", "rotate", node.id, node.machine)}
          {node.peers.length + node.stores.length > 0 && (
            <MenuItem danger onClick={() => setLeaving(true)}>
              Leave…
            </MenuItem>
          )}
        </Machine>
        {node.peers.map((peer) => (
          <Machine
            key={peer.id}
            icon={peer.keeper ? Server : Monitor}
            name={peer.name}
            detail={peerDetail(peer)}
            state={peer.online ? "Online" : "Offline"}
            online={peer.online}
          >
            {item("Rename…", "rename", peer.id, peer.name)}
            {item("Remove…", "remove", peer.id, peer.name)}
          </Machine>
        ))}
        {former.data?.map((machine) => (
          <Machine
            key={machine.id}
            icon={MonitorOff}
            name={machine.name}
            detail={formerDetail(machine)}
            state={formerState[machine.why]}
          >
            {machine.why === "removed"
              ? machine.set_aside > 0 && item("Adopt its work…", "adopt", machine.id, machine.name)
              : item("Remove…", "remove", machine.id, machine.name)}
          </Machine>
        ))}
      </ul>
      {leaving && <LeaveDialog onClose={() => setLeaving(false)} />}
      {change && (
        <MemberDialog
          change={change}
          onClose={() => {
            setChange(null);
            void former.refetch();
          }}
        />
      )}
    </>
  );
}

interface MachineProps {
  icon: LucideIcon;
  name: string;
  detail: string;
  state: string;
  online?: boolean;
  /** The items of its menu. */
  children: ReactNode;
}

function Machine({ icon: Icon, name, detail, state, online, children }: MachineProps) {
  return (
    <li className="entry">
      <span className="tile">
        <Icon />
      </span>
      <div className="grow">
        <p className="truncate strong">{clean(name)}</p>
        <p className="aside wrap">{detail}</p>
      </div>
      <span className="state">
        <span className={online ? "dot online" : "dot"} />
        {state}
      </span>
      {children ? (
        <Menu align="end" trigger={<IconButton icon={Ellipsis} label={`Actions for ${name}`} />}>
          {children}
        </Menu>
      ) : (
        <span className="icon-button" style={{ visibility: "hidden" }} />
      )}
    </li>
  );
}
