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

export function timeFromClick({ selector, text }) {
  const old = new Set(document.querySelectorAll(selector));
  const isShown = (element) => {
    if (old.has(element) || !element.textContent.includes(text)) return false;
    const { top, bottom } = element.getBoundingClientRect();
    const frame = element.closest("section").getBoundingClientRect();
    const inView = top < frame.bottom && bottom > frame.top;
    return inView && element.checkVisibility({ visibilityProperty: true });
  };
  globalThis.raced = (async () => {
    const click = await new Promise((resolve) => addEventListener("click", resolve, true));
    do {
      await new Promise(requestAnimationFrame);
      await scheduler.postTask(() => {}, { priority: "user-blocking" });
    } while (![...document.querySelectorAll(selector)].some(isShown));
    return performance.now() - click.timeStamp;
  })();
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
