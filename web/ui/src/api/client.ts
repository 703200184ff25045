// The only module that speaks to the node: it holds the token, decodes messages and reconnects.

import { Store } from "../lib/store";
import type { Event, Failure, FailureKind, Reply, Request } from "./types";

export type Connection = "connecting" | "online" | "offline" | "signed-out";

export const connection = new Store<Connection>("connecting");

/** A request that the node refused or never answered. */
export class ApiError extends Error {
  readonly kind: FailureKind;
  readonly hint: string | null;

  constructor({ kind, message, hint }: Failure) {
    super(message);
    this.kind = kind;
    this.hint = hint;
  }
}

type Answer<R extends Request> = Extract<Reply, { type: R["type"] }>["value"];

/** Asks the node, or through it another `machine`; throws an `ApiError` for every kind of failure. */
export async function call<R extends Request>(request: R, machine?: string): Promise<Answer<R>> {
  let reply: Reply;
  try {
    reply = await post({ ...request, on_machine: machine });
  } catch (error) {
    if (error instanceof ApiError) throw error;
    const hint = "Run `pan` on its machine to start it.";
    throw new ApiError({ kind: "other", message: "The node did not answer.", hint });
  }
  if (reply.type === "failed") throw new ApiError(reply.value);
  return reply.value as Answer<R>;
}

/** Listens to the node. Every new connection begins with a `reset`, as events were missed. */
export function onEvent(listener: (event: Event) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** A WebSocket to the node, signed in. */
export function openSocket(path: string): WebSocket {
  return new WebSocket(location.origin.replace(/^http/, "ws") + path, ["pan", `token.${token}`]);
}

/** Signs in and stays connected for as long as the page is open. */
export function start(): void {
  signIn();
  addEventListener("hashchange", signIn);
  addEventListener("storage", ({ key }) => {
    if (key === TOKEN_KEY && connection.get() !== "online") signIn();
  });
}

const TOKEN_KEY = "pan.token";
const FIRST_RETRY = 100;
const LAST_RETRY = 2000;

const listeners = new Set<(event: Event) => void>();
let token: string | null = null;
let hangUp = new AbortController();

function signIn(): void {
  const offered = /^#token=([\w-]*)/.exec(location.hash);
  if (offered) history.replaceState(null, "", location.pathname + location.search);
  const kept = localStorage.getItem(TOKEN_KEY);
  token = offered?.[1] || kept;
  if (token && !kept) localStorage.setItem(TOKEN_KEY, token);
  connect(FIRST_RETRY);
}

function connect(retry: number): void {
  hangUp.abort();
  hangUp = new AbortController();
  const { signal } = hangUp;
  const offered = token;
  if (!offered) return connection.set("signed-out");

  const socket = openSocket("/api/events");
  let delay = retry;
  const opened = () => {
    // It replaces another only once accepted, so that a link with a wrong one signs nobody out.
    localStorage.setItem(TOKEN_KEY, offered);
    delay = FIRST_RETRY;
    connection.set("online");
    emit({ type: "reset" });
  };
  const closed = async () => {
    // A socket does not say why it failed; a request tells a refused token from a stopped node.
    const answered = await post({ type: "status" }).catch(() => null);
    if (signal.aborted) return;
    if (!answered || delay > FIRST_RETRY) connection.set("offline");
    setTimeout(() => signal.aborted || connect(Math.min(delay * 2, LAST_RETRY)), delay);
  };
  socket.addEventListener("open", opened, { signal });
  socket.addEventListener("message", ({ data }) => emit(JSON.parse(data)), { signal });
  socket.addEventListener("close", () => void closed(), { signal });
  signal.addEventListener("abort", () => socket.close());
}

function emit(event: Event): void {
  for (const listener of listeners) listener(event);
}

async function post(request: Request & { on_machine?: string }): Promise<Reply> {
  const offered = token;
  const response = await fetch("/api", {
    method: "POST",
    headers: { authorization: `Bearer ${offered}`, "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  if (response.ok) return response.json();
  if (response.status === 401 && offered === token) {
    if (localStorage.getItem(TOKEN_KEY) === offered) localStorage.removeItem(TOKEN_KEY);
    signIn();
  }
  throw new ApiError({ kind: "other", message: (await response.text()).trim(), hint: null });
}
