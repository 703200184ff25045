// Lets xterm.js work under a content security policy that forbids inline styles.
//
// It writes `<style>` elements and `style` attributes, and has no option to do otherwise. The policy
// allows the same through the CSS object model, so both are led that way.

import type { Terminal as Emulator } from "@xterm/xterm";

/** Draws an emulator in `parent`. */
export function openWithinPolicy(emulator: Emulator, parent: HTMLElement): void {
  // Cells in true colour are spans, made for as long as it runs.
  HTMLSpanElement.prototype.setAttribute = setAttribute;
  // Its sheets are all made during `open`.
  Object.assign(document, { createElement });
  try {
    emulator.open(parent);
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}

const create = document.createElement.bind(document);

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else HTMLElement.prototype.setAttribute.call(this, name, value);
}

function createElement(tag: string): HTMLElement {
  if (tag !== "style") return create(tag);
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  const write = (css: string) => sheet.replaceSync(css);
  const remove = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  };
  return Object.defineProperties(create("template"), {
    textContent: { set: write },
    remove: { value: remove },
  });
}
