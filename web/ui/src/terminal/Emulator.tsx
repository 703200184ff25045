import "@xterm/xterm/css/xterm.css";

import { FitAddon } from "@xterm/addon-fit";
import { Terminal as Xterm } from "@xterm/xterm";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Terminal } from "../api/types";
import { commandFor } from "../commands/commands";
import { Spinner } from "../ui/Notices";
import { report } from "../ui/Toasts";
import { attach } from "./attach";
import { openWithinPolicy } from "./policy";

export interface Props {
  terminal: Terminal;
  /** It takes the keyboard as it appears. */
  focused: boolean;
}

/** One terminal's screen, as large as its box. */
export function Emulator({ terminal: { id, kind, machine }, focused }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [broken, setBroken] = useState(false);
  const onOpen = useEffectEvent((emulator: Xterm) => focused && emulator.focus());
  useEffect(() => {
    const element = box.current!;
    const { fontFamily, fontSize, color, backgroundColor } = getComputedStyle(element);
    const emulator = new Xterm({
      disableStdin: kind === "log",
      fontFamily,
      fontSize: parseFloat(fontSize),
      lineHeight: 1.2,
      minimumContrastRatio: 4.5,
      scrollback: 5000,
      theme: {
        foreground: color,
        background: backgroundColor,
        cursor: kind === "log" ? backgroundColor : color,
      },
    });
    const fit = new FitAddon();
    emulator.loadAddon(fit);
    openWithinPolicy(emulator, element);
    emulator.attachCustomKeyEventHandler((event) => isForProgram(event, emulator));
    fit.fit();
    const detach = attach(emulator, { id, machine }, setBroken);
    const observer = new ResizeObserver(() => fit.fit());
    observer.observe(element);
    onOpen(emulator);
    return () => {
      observer.disconnect();
      detach();
      emulator.dispose();
    };
  }, [id, kind, machine]);
  return (
    <>
      <div ref={box} className="emulator" data-own-keys />
      {broken && (
        <output className="chip warning">
          <Spinner />
          Reconnecting…
        </output>
      )}
    </>
  );
}

/** The terminals' own commands are the keyboard's way out of one. */
function isForProgram(event: KeyboardEvent, emulator: Xterm): boolean {
  if (event.type !== "keydown") return true;
  const command = commandFor(event);
  if (command?.id.startsWith("terminal.")) command.run();
  else if (event.ctrlKey && event.shiftKey && event.code === "KeyC")
    navigator.clipboard.writeText(emulator.getSelection()).catch(report);
  else return !emulator.options.disableStdin;
  event.preventDefault();
  return false;
}
