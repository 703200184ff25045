import { call } from "../api/client";
import { report } from "../ui/Toasts";

/** Opens a shell, and types `command` into it. */
export async function openShell(at: { id?: string; cwd?: string; command?: string }) {
  const { id = null, cwd = null, command = null } = at;
  await call({ type: "shell_terminal", id, cwd, command }).catch(report);
}
