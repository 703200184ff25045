// One page in a browser profile of its own, watched for anything that a dashboard must never do.

import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { tour } from "./interactions.js";
import { keepTally, timeFromInput, timeKeystrokes } from "./probes.js";
import { Tunnel } from "./tunnel.js";

/** Only a failing test waits this long. */
const PATIENCE = 60_000;
/** Between the steps of a tour. */
const PAUSE = 200;

export class Tab {
  #page;
  #tunnel;
  #faults = [];

  static async create(browser) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      permissions: ["clipboard-read", "clipboard-write"],
      reducedMotion: "reduce",
      // The proxy of the tests signs its own certificate.
      ignoreHTTPSErrors: true,
    });
    context.setDefaultTimeout(PATIENCE);
    return new Tab(await context.newPage());
  }

  constructor(page) {
    this.#page = page;
    page.on("pageerror", (error) => this.#faults.push(`The page threw: ${error.stack}`));
    page.on("dialog", (dialog) => {
      this.#faults.push(`A script opened a dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.#faults.push(message.text());
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!/^(http:\/\/127\.0\.0\.1:|https:\/\/pan\.localhost:|data:)/.test(url))
        this.#faults.push(`Fetched ${url}`);
    });
  }

  async visit(url) {
    await this.#page.goto(url);
  }

  /** Visits through a forwarded port, which `connect` can cut and restore. */
  async tunnel(url) {
    const address = new URL(url);
    this.#tunnel = await Tunnel.to(Number(address.port));
    address.port = this.#tunnel.port;
    await this.visit(address.href);
  }

  connect(connected) {
    this.#tunnel.connect(connected);
  }

  async reload() {
    await this.#page.reload();
  }

  address() {
    return this.#page.url();
  }

  click(selector) {
    return this.#page.locator(selector).click();
  }

  hover(selector) {
    return this.#page.locator(selector).hover();
  }

  /** Replaces a field's text, key by key. */
  async enter(selector, text) {
    await this.#page.locator(selector).clear();
    await this.#page.locator(selector).pressSequentially(text);
  }

  async choose(selector, label) {
    await this.#page.locator(selector).selectOption({ label });
  }

  press(key) {
    return this.#page.keyboard.press(key);
  }

  /** Presses a key, and lets go only once nothing matches `selector`. */
  async hold(key, selector) {
    await this.#page.keyboard.down(key);
    await this.gone(selector);
    await this.#page.keyboard.up(key);
  }

  /** From now on, presses a key as soon as a CSS selector first matches. */
  ambush(selector, key) {
    return this.#page.evaluate(pressOnSight, { selector, key });
  }

  /** Replaces a field's text all at once. */
  fill(selector, text) {
    return this.#page.locator(selector).fill(text);
  }

  /** Waits until a field holds exactly `text`. */
  async holds(selector, text) {
    const field = await this.#page.locator(selector).elementHandle();
    await this.#page.waitForFunction(([{ value }, wanted]) => value === wanted, [field, text]);
  }

  /** Enters text by an input method, with Enter as Chrome reports it and then as Safari does. */
  async compose(text) {
    const input = await this.#page.context().newCDPSession(this.#page);
    const enter = { type: "rawKeyDown", key: "Enter", code: "Enter", windowsVirtualKeyCode: 229 };
    await input.send("Input.imeSetComposition", { text, selectionStart: 0, selectionEnd: 0 });
    await input.send("Input.dispatchKeyEvent", enter);
    await input.send("Input.insertText", { text });
    await input.send("Input.dispatchKeyEvent", enter);
  }

  /** Clicks, and picks files in the chooser that opens. */
  async upload(selector, paths) {
    const opening = this.#page.waitForEvent("filechooser");
    await this.click(selector);
    await (await opening).setFiles(paths);
  }

  /** Gives an element a file, by a "drop" or a "paste". */
  hand(selector, how, name, bytes) {
    return this.#page.locator(selector).evaluate(transfer, { how, name, bytes });
  }

  /** Waits until a match is on the screen, not merely in the document. */
  async sees(selector) {
    const deadline = Date.now() + PATIENCE;
    while (!(await this.#page.locator(selector).first().evaluate(onScreen))) {
      if (Date.now() > deadline) throw new Error(`${selector} stayed out of view`);
    }
  }

  gone(selector) {
    return this.#page.locator(selector).first().waitFor({ state: "detached" });
  }

  count(selector) {
    return this.#page.locator(selector).count();
  }

  text(selector) {
    return this.#page.locator(selector).innerText();
  }

  /** How far down the window an element begins. */
  async top(selector) {
    return Math.round((await this.#page.locator(selector).boundingBox()).y);
  }

  clipboard() {
    return this.#page.evaluate(() => navigator.clipboard.readText());
  }

  /** Turns the wheel over an element, and waits until the page has come to rest. */
  async wheel(selector, pixels) {
    const { x, y, width, height } = await this.#page.locator(selector).boundingBox();
    await this.#page.mouse.move(x + width / 2, y + height / 2);
    await this.#page.mouse.wheel(0, pixels);
    await this.#page.locator(selector).evaluate(atRest);
  }

  resize(width, height) {
    return this.#page.setViewportSize({ width, height });
  }

  /** Opens an element's context menu. */
  menu(selector) {
    return this.#page.locator(selector).click({ button: "right" });
  }

  title() {
    return this.#page.title();
  }

  /** Clicks, and gives the text of the file that this downloads. */
  async download(selector) {
    const [file] = await Promise.all([this.#page.waitForEvent("download"), this.click(selector)]);
    return readFile(await file.path(), "utf8");
  }

  /** Turns to another window, or back. A headless page would otherwise always have the focus. */
  attend(attending) {
    return this.#page.evaluate((focused) => {
      document.hasFocus = () => focused;
      dispatchEvent(new Event(focused ? "focus" : "blur"));
    }, attending);
  }

  /** Allows desktop notifications, and keeps the text of those that the page shows from now on. */
  async listen() {
    await this.#page.context().grantPermissions(["notifications"]);
    await this.#page.evaluate(() => {
      globalThis.notices = [];
      globalThis.Notification = class extends Notification {
        constructor(...values) {
          super(...values);
          globalThis.notices.push(`${this.title}: ${this.body}`);
        }
      };
    });
  }

  notices() {
    return this.#page.evaluate(() => globalThis.notices);
  }

  /** Visits and leaves; gives the milliseconds until a frame was painted with every CSS selector in it. */
  async load(url, selectors) {
    await this.#page.addInitScript(timeUntilPainted, selectors);
    await this.visit(url);
    const time = await this.#page.waitForFunction(() => globalThis.painted, null, { polling: 100 });
    return time.jsonValue().finally(() => this.#page.context().close());
  }

  /** Types into whatever has the focus. */
  write(text) {
    return this.#page.keyboard.type(text);
  }

  /** Selects a paragraph with the pointer. */
  select(selector) {
    return this.#page.locator(selector).click({ clickCount: 3, position: { x: 8, y: 8 } });
  }

  /** From now on, counts a CSS selector's matches that hold `text`, at every change of the page. */
  tally(selector, text) {
    return this.#page.evaluate(keepTally, { selector, text });
  }

  /** The values that the count has had, in order. */
  tallied() {
    return this.#page.evaluate(() => globalThis.tallied);
  }

  /** Does a verb; gives the milliseconds until a new match of a CSS selector, holding `text`, was painted. */
  async race(verb, target, selector, text = "") {
    await this.#page.evaluate(timeFromInput, { selector, text });
    await this[verb](target);
    const time = await this.#page.waitForFunction(() => globalThis.raced, null, { polling: 50 });
    return time.jsonValue();
  }

  /** Closes the topmost dialog or menu. */
  async dismiss() {
    await this.press("Escape");
    await this.gone("[role=dialog], [role=menu]");
  }

  /** Takes the tour of `interactions.js` at a person's pace, and leaves; gives each step's milliseconds. */
  async tour() {
    const times = {};
    for (const { name, verb, target, selector, text, values } of tour) {
      if (!name) {
        await this[verb](...values);
        continue;
      }
      await this.#page.waitForTimeout(PAUSE);
      times[name] = await this.race(verb, target, selector, text).catch((error) => {
        throw new Error(`At ${name}: ${error.message}`);
      });
    }
    await this.#page.context().close();
    return times;
  }

  /** Types as a person would; gives the milliseconds that each key took. */
  async keystrokes(text) {
    await this.#page.evaluate(timeKeystrokes);
    await this.#page.keyboard.type(text, { delay: 70 });
    return this.#page.evaluate(() => globalThis.keystrokes);
  }

  /** Fails on the serious and critical findings of an accessibility check, and on a header that overflows. */
  async audit() {
    await this.#page.evaluate(axe.source);
    const { violations } = await this.#page.evaluate(() => globalThis.axe.run());
    const findings = violations
      .filter(({ impact }) => ["serious", "critical"].includes(impact))
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    this.#faults.push(...findings);
    const overflows = await this.#page
      .locator(".page-header")
      .evaluateAll((bars) => bars.some((bar) => bar.scrollWidth > bar.clientWidth));
    if (overflows) this.#faults.push("The page's header overflows.");
  }

  expectNoFault() {
    if (this.#faults.length > 0) throw new Error(this.#faults.join("\n"));
  }

  async describe() {
    const text = await this.#page.locator("body").innerText();
    return [...this.#faults, `The page at ${this.address()} shows:`, text].join("\n");
  }
}

function timeUntilPainted(selectors) {
  const look = () => {
    if (!selectors.every((selector) => document.querySelector(selector)))
      requestAnimationFrame(look);
    else setTimeout(() => (globalThis.painted = performance.now()));
  };
  look();
}

function pressOnSight({ selector, key }) {
  new MutationObserver((_, observer) => {
    if (!document.querySelector(selector)) return;
    observer.disconnect();
    setTimeout(() =>
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })),
    );
  }).observe(document.body, { childList: true, subtree: true });
}

function transfer(element, { how, name, bytes }) {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  element.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, options));
}

function onScreen(element) {
  return new Promise((resolve) => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(entry.isIntersecting && element.checkVisibility({ visibilityProperty: true }));
    });
    observer.observe(element);
  });
}

async function atRest(element) {
  for (let still = 0; still < 15;) {
    const before = element.scrollTop;
    await new Promise(requestAnimationFrame);
    still = element.scrollTop === before ? still + 1 : 0;
  }
}
