// Joins an emulator to one of the node's terminals, again after every break.

import type { Terminal as Emulator } from "@xterm/xterm";
import { openSocket } from "../api/client";
import type { Terminal } from "../api/types";

const ENDED = 1000;
const RETRY_MS = 500;
/** The node takes no larger frame. */
const FRAME_BYTES = 1 << 20;

/** Gives a function that detaches. `onBreak` hears when the connection is lost and when it is back. */
export function attach(
  emulator: Emulator,
  { id, machine }: Pick<Terminal, "id" | "machine">,
  onBreak: (broken: boolean) => void,
) {
  const attached = new AbortController();
  const { signal } = attached;
  let socket: WebSocket;
  let retry: ReturnType<typeof setTimeout> | undefined;
  /** What is typed before the first connection; later keys are not kept for a screen unseen. */
  let early: Uint8Array<ArrayBuffer>[] | undefined = [];

  const type = (bytes: Uint8Array<ArrayBuffer>) => {
    if (socket.readyState !== WebSocket.OPEN) return void early?.push(bytes);
    for (let at = 0; at < bytes.length; at += FRAME_BYTES)
      socket.send(bytes.subarray(at, at + FRAME_BYTES));
  };
  const tellSize = () => {
    const { cols, rows } = emulator;
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ cols, rows }));
  };
  const opened = () => {
    emulator.reset();
    tellSize();
    early?.forEach(type);
    early = undefined;
    onBreak(false);
  };
  const closed = ({ code }: CloseEvent) => {
    // A view of another machine's also ends when the way there changes.
    if (code === ENDED && !machine) return;
    onBreak(true);
    retry = setTimeout(connect, RETRY_MS);
  };
  const connect = () => {
    socket = openSocket(`/api/terminals/${id}`);
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", opened, { signal });
    socket.addEventListener("message", ({ data }) => emulator.write(new Uint8Array(data)), {
      signal,
    });
    socket.addEventListener("close", closed, { signal });
  };

  connect();
  const listeners = [
    emulator.onData((text) => type(new TextEncoder().encode(text))),
    emulator.onBinary((text) => type(Uint8Array.from(text, (byte) => byte.charCodeAt(0)))),
    emulator.onResize(tellSize),
  ];
  return () => {
    attached.abort();
    clearTimeout(retry);
    socket.close();
    for (const listener of listeners) listener.dispose();
  };
}
