// Lets xterm.js work under a content security policy that forbids inline styles.
//
// It writes `<style>` elements and `style` attributes. The policy allows the same through the CSS
// object model, so it is given a document whose elements take that way.

import type { Terminal as Emulator } from "@xterm/xterm";

/** Draws an emulator in `parent`. */
export function openWithinPolicy(emulator: Emulator, parent: HTMLElement): void {
  emulator.options.documentOverride = styleSafeDocument;
  // Its viewport ignores that option, but makes its one sheet during `open`.
  Object.assign(document, { createElement });
  try {
    emulator.open(parent);
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}

const create = document.createElement.bind(document);

const styleSafeDocument = new Proxy(document, {
  get(target, name) {
    if (name === "createElement") return createElement;
    const value: unknown = Reflect.get(target, name);
    return typeof value === "function" ? value.bind(target) : value;
  },
});

function createElement(tag: string): HTMLElement {
  if (tag === "style") return adoptedSheet();
  const element = create(tag);
  if (tag === "span") element.setAttribute = setAttribute;
  return element;
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else HTMLElement.prototype.setAttribute.call(this, name, value);
}

function adoptedSheet(): HTMLElement {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  const remove = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  };
  return Object.defineProperties(create("template"), {
    textContent: {
      set: (css: string) => {
        sheet.replaceSync(css);
      },
    },
    remove: { value: remove },
  });
}
