import { expect, test, vi } from "vitest";
import { coalesce } from "./coalesce";

test("a burst runs once at its start and once after it", async () => {
  vi.useFakeTimers();
  const task = vi.fn<() => void>();
  const ask = coalesce(task, 100);
  for (let call = 0; call < 50; call++) ask();
  expect(task).toHaveBeenCalledTimes(1);
  await vi.runAllTimersAsync();
  expect(task).toHaveBeenCalledTimes(2);
});
