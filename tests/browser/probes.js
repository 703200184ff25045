// Functions that run inside a page and watch it. Each is sent there alone, and can use no other.

export function keepTally({ selector, text }) {
  const counts = (globalThis.tallied = []);
  const look = () => {
    const all = [...document.querySelectorAll(selector)];
    const { length } = all.filter(({ textContent }) => textContent.includes(text));
    if (length !== counts.at(-1)) counts.push(length);
  };
  look();
  const changes = { childList: true, characterData: true, subtree: true };
  new MutationObserver(look).observe(document.body, changes);
}

/** Leaves in `raced` the time from the next press until a new match, holding `text`, is painted. */
export function timeFromInput({ selector, text }) {
  const matches = () =>
    [...document.querySelectorAll(selector)].filter((it) => it.textContent.includes(text));
  const old = new Set(matches());
  const isShown = (element) => {
    if (old.has(element)) return false;
    const { top, bottom } = element.getBoundingClientRect();
    const frame = (element.closest("section") ?? document.body).getBoundingClientRect();
    const inView = top < frame.bottom && bottom > frame.top;
    return inView && element.checkVisibility({ visibilityProperty: true });
  };
  const listening = new AbortController();
  const time = async ({ key, timeStamp }) => {
    if (["Control", "Alt", "Shift"].includes(key)) return;
    listening.abort();
    for (let shown = false; !shown;) {
      await new Promise(requestAnimationFrame);
      await scheduler.postTask(() => {}, { priority: "user-blocking" });
      shown = matches().some(isShown);
    }
    globalThis.raced = performance.now() - timeStamp;
  };
  globalThis.raced = undefined;
  for (const input of ["pointerdown", "keydown"])
    addEventListener(input, time, { capture: true, signal: listening.signal });
}

/** A key's time is its wait, its handling and its frame, without the idle time before that frame. */
export function timeKeystrokes() {
  globalThis.keystrokes = [];
  let pressed = 0;
  addEventListener("keydown", ({ timeStamp }) => (pressed = timeStamp), true);
  addEventListener("input", async () => {
    const handling = performance.now() - pressed;
    await new Promise(requestAnimationFrame);
    const frame = performance.now();
    await scheduler.postTask(() => {}, { priority: "user-blocking" });
    globalThis.keystrokes.push(handling + performance.now() - frame);
  });
}
