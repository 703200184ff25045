// Who may control this machine.

import "../settings/settings.css";

import { useMutation } from "@tanstack/react-query";
import { call } from "../api/client";
import { status } from "../api/queries";
import type { Status } from "../api/types";
import { useStore } from "../lib/store";
import { Section, Setting } from "../settings/parts";
import { Switch } from "../ui/Switch";
import { report } from "../ui/Toasts";
import { workers } from "./remote.logic";

/** The Machines page's section. */
export function Access({ node }: { node: Status }) {
  const others = workers(node.peers);
  if (others.length === 0 && !node.allows_everyone) return null;
  return (
    <Section
      title="Remote control"
      about={`A machine that you allow can run agents, commands and terminals on ${node.machine}. This can be changed only here.`}
    >
      <div className="card">
        <Setting title="Every member" about="Also those that join later">
          <Allow label="Allow every member" machine={null} allowed={node.allows_everyone} />
        </Setting>
        {others.map(({ id, name, allowed, online, controllable }) => (
          <Setting
            key={id}
            title={name}
            about={
              online
                ? `It ${controllable ? "lets" : "does not let"} ${node.machine} control it`
                : "Offline"
            }
          >
            <Allow label={`Allow ${name}`} machine={id} allowed={allowed} />
          </Setting>
        ))}
      </div>
    </Section>
  );
}

/** The offer at the end of a pairing with the machine of this id. */
export function Offer({ peer }: { peer: string }) {
  const node = useStore(status);
  const joined = node && workers(node.peers).find(({ id }) => id === peer);
  if (!joined) return null;
  return (
    <div className="card">
      <Setting
        title="Remote control"
        about={`Let ${joined.name} run agents, commands and terminals on ${node.machine}`}
      >
        <Allow label={`Allow ${joined.name}`} machine={joined.id} allowed={joined.allowed} />
      </Setting>
    </div>
  );
}

function Allow(props: { label: string; machine: string | null; allowed: boolean }) {
  const { label, machine } = props;
  const { mutate } = useMutation({
    mutationFn: (allowed: boolean) => call({ type: "allow_remote", machine, allowed }),
    onSuccess: status.set,
    onError: report,
  });
  return <Switch label={label} checked={props.allowed} onChange={(allowed) => mutate(allowed)} />;
}
