/** Runs `task` at once; all calls made during a run, or the pause after it, become one more run. */
export function coalesce(task: () => unknown, pause: number): () => void {
  let busy = false;
  let again = false;
  const run = async () => {
    again = busy;
    if (busy) return;
    busy = true;
    try {
      await task();
    } finally {
      setTimeout(() => {
        busy = false;
        if (again) void run();
      }, pause);
    }
  };
  return () => void run();
}
