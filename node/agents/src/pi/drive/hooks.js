// Tells pan what state each session is in. pan puts `const command = [...]` above this text.

import { spawn } from "node:child_process";

const TIMEOUT_MS = 5000;

// One queue for the process keeps the order, also where the extension is loaded twice.
const queue = (globalThis[Symbol.for("pan.hooks")] ??= { sent: Promise.resolve(), last: "" });

export default function (pi) {
  let error;
  pi.on("session_start", (_, ctx) => tell(ctx, "idle"));
  pi.on("agent_start", (_, ctx) => tell(ctx, "running"));
  pi.on("ui_prompt_start", ({ title }, ctx) => tell(ctx, title?.startsWith("Allow ") ? "blocked" : "input"));
  pi.on("ui_prompt_end", (_, ctx) => tell(ctx, ctx.isIdle() ? "idle" : "running"));
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") error = message.stopReason === "error" ? (message.errorMessage ?? "") : undefined;
  });
  pi.on("agent_settled", ({ aborted }, ctx) => tell(ctx, aborted || error === undefined ? "idle" : "error", error));
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload") tell(ctx, "stopped");
    if (reason === "quit") await Promise.race([queue.sent, new Promise((done) => setTimeout(done, TIMEOUT_MS).unref())]);
  });
}

function tell(ctx, state, error) {
  const payload = JSON.stringify({ session_id: ctx.sessionManager.getSessionId(), state, error });
  if (payload === queue.last) return;
  queue.last = payload;
  queue.sent = queue.sent.then(() => run(payload)).catch(() => {});
}

function run(payload) {
  return new Promise((done) => {
    const child = spawn(command[0], command.slice(1), { stdio: ["pipe", "ignore", "ignore"], timeout: TIMEOUT_MS });
    child.on("error", done).on("close", done);
    child.stdin.on("error", () => {}).end(payload);
  });
}
