// Drives Chromium for the Rust tests: a line of JSON in, a line of JSON out, until stdin closes.
//
// Usage: node driver.js CHROMIUM. A line is `[tab, verb, ...arguments]`, where a verb is a method of
// `Tab`; the answer is `{ ok }` or `{ error }`.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { Tab } from "./tab.js";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    // Only the proxy's name resolves, so nothing that the browser or a page asks for leaves loopback.
    "--host-resolver-rules=MAP pan.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
const tabs = new Map();

for await (const line of createInterface({ input: process.stdin })) {
  const [name, verb, ...values] = JSON.parse(line);
  if (!tabs.has(name)) tabs.set(name, await Tab.create(browser));
  const tab = tabs.get(name);
  try {
    const ok = (await tab[verb](...values)) ?? null;
    tab.expectNoFault();
    console.log(JSON.stringify({ ok }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error.message}\n${await tab.describe()}` }));
  }
}

await browser.close();
process.exit();
