import { ChevronDown, Maximize2, Minimize2, Plus, SquareTerminal, X } from "lucide-react";
import { useState } from "react";
import { useRow } from "../api/queries";
import type { Terminal } from "../api/types";
import { useCommand } from "../commands/commands";
import { useStore } from "../lib/store";
import { clean, count } from "../lib/text.logic";
import { drivable } from "../remote/machine";
import { useOpenId } from "../routes";
import { IconButton } from "../ui/IconButton";
import { Screen } from "./Screen";
import { drawer, openShell, showShell, summoned } from "./shells";
import { closeTerminal, terminals } from "./terminals";

/** The node's plain shells, under every page; closed, it is a bar for as long as there are any. */
export function Drawer() {
  const shells = useStore(terminals)?.filter(({ kind }) => kind === "shell") ?? [];
  const { open, shell } = useStore(drawer);
  const focused = useStore(summoned);
  const [tall, setTall] = useState(false);
  const row = useRow(useOpenId() ?? "");
  const current = shells.find(({ id }) => id === shell) ?? shells.at(-1);

  const own = row && drivable(row) ? row : undefined;
  const beside = { cwd: current?.cwd, machine: current?.machine ?? undefined };
  const add = () => openShell(own ? { id: own.id } : beside);
  const toggle = () => {
    if (!current) void add();
    else if (open) drawer.set({ open: false, shell });
    else showShell(current.id);
  };
  useCommand({ id: "terminal.drawer", run: toggle });
  useCommand({ id: "terminal.new", run: add, when: !own });
  if (!current) return null;

  return (
    <section className="shells" aria-label="Terminal drawer" data-open={open} data-tall={tall}>
      <header className="terminal-bar">
        {open ? (
          <>
            <ul>
              {shells.map((one) => (
                <Tab key={one.id} shell={one} chosen={one === current} />
              ))}
            </ul>
            <IconButton icon={Plus} label="New shell" onClick={add} />
            <span className="grow" />
            <IconButton
              icon={tall ? Minimize2 : Maximize2}
              label={tall ? "Shrink the drawer" : "Enlarge the drawer"}
              onClick={() => setTall(!tall)}
            />
            <IconButton
              icon={ChevronDown}
              label="Hide the drawer"
              command="terminal.drawer"
              onClick={toggle}
            />
          </>
        ) : (
          <button type="button" className="button quiet" onClick={toggle}>
            <SquareTerminal />
            {count(shells.length, "shell")}
          </button>
        )}
      </header>
      {open && <Screen terminal={current} focused={focused} />}
    </section>
  );
}

function Tab({ shell, chosen }: { shell: Terminal; chosen: boolean }) {
  const folder = clean(shell.cwd);
  const last = folder.split("/").at(-1) || folder;
  const name = shell.machine ? `${last} on ${shell.machine}` : last;
  return (
    <li data-chosen={chosen}>
      <button
        type="button"
        title={folder}
        aria-current={chosen}
        onClick={() => showShell(shell.id)}
      >
        <SquareTerminal />
        <span className="truncate">{name}</span>
      </button>
      <IconButton
        icon={X}
        label={`End the shell in ${name}`}
        onClick={() => closeTerminal(shell)}
      />
    </li>
  );
}
