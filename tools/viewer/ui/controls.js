// Controls that keep their value in the state, and other small parts of a view.

/** @import { Child } from "./dom.js" */
/** @import { Changes } from "./state.js" */
import { h } from "./dom.js";
import { state } from "./state.js";

/** @typedef {[value: string, text: string][]} Choices the first is the default */

/** Brings the controls under `root` up to date with the state. @param {Element} root */
export function syncControls(root) {
  for (const control of root.querySelectorAll("[data-state]"))
    control.dispatchEvent(new Event("sync"));
}

/** @type {(element: HTMLElement, key: string, sync: () => void) => HTMLElement} */
function bound(element, key, sync) {
  element.dataset.state = key;
  element.addEventListener("sync", sync);
  sync();
  return element;
}

/** @type {(key: string, choices: Choices) => string} */
export const chosen = (key, choices) =>
  (choices.find(([value]) => value === state.get(key)) ?? choices[0])[0];

/** @type {(text: string, onclick: () => void, title?: string) => HTMLElement} */
export const button = (text, onclick, title) =>
  h("button", { type: "button", onclick: () => onclick(), title, "aria-label": title }, text);

/** @type {(what: string, zoomOut: () => void, zoomIn: () => void, fit: () => void) => HTMLElement} */
export const zoomButtons = (what, zoomOut, zoomIn, fit) =>
  h(
    "div.segments",
    button("−", zoomOut, "Zoom out"),
    button("+", zoomIn, "Zoom in"),
    button("Fit", fit, `Show the whole ${what}`),
  );

/** A link to this page with `changes` made. @type {(changes: Changes, ...children: Child[]) => HTMLElement} */
export function link(changes, ...children) {
  const anchor = h("a", { href: state.href(changes) }, children);
  anchor.onpointerenter = () => anchor.setAttribute("href", state.href(changes));
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    state.go(changes);
  };
  return anchor;
}

/** A few choices side by side. @type {(key: string, label: string, choices: Choices, also?: Changes) => HTMLElement} */
export function segments(key, label, choices, also) {
  const buttons = choices.map(([value, text]) =>
    button(text, () => state.go({ ...also, [key]: value })),
  );
  return bound(h("div.segments", { role: "group", "aria-label": label }, buttons), key, () =>
    buttons.forEach((each, i) =>
      each.setAttribute("aria-pressed", String(choices[i][0] === chosen(key, choices))),
    ),
  );
}

/** Many choices in a menu. @type {(key: string, label: string, choices: Choices, also?: Changes) => HTMLElement} */
export function picker(key, label, choices, also) {
  const options = choices.map(([value, text]) => h("option", { value }, text));
  const menu = /** @type {HTMLSelectElement} */ (
    h("select", { "aria-label": label, title: label }, options)
  );
  menu.onchange = () => state.go({ ...also, [key]: menu.value });
  return bound(menu, key, () => (menu.value = chosen(key, choices)));
}

/** "/" focuses a view's last one. @type {(key: string, label: string, onEnter?: (step: 1 | -1) => void) => HTMLElement} */
export function searchBox(key, label, onEnter) {
  const box = /** @type {HTMLInputElement} */ (
    h("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: false })
  );
  box.oninput = () => state.set({ [key]: box.value });
  box.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && onEnter?.(event.shiftKey ? -1 : 1),
  );
  return bound(box, key, () => box.value === state.get(key) || (box.value = state.get(key)));
}

/** Whether text holds what is in a search box, in any case. @param {string} key */
export function matcher(key) {
  const wanted = state.get(key).toLowerCase();
  return (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
}

/** @type {(text: string, content: () => string) => HTMLElement} */
export function copyButton(text, content) {
  const element = button(text, async () => {
    const copied = await navigator.clipboard?.writeText(content()).then(
      () => true,
      () => false,
    );
    element.textContent = copied ? "Copied" : "The browser refused";
    setTimeout(() => (element.textContent = text), 1500);
  });
  return element;
}

/** @type {(...children: (Child | Child[])[]) => HTMLElement} */
export const toolbar = (...children) => h("div.toolbar", ...children);
export const spacer = () => h("span.spacer");

/** @type {(title: string, options: {note?: string, actions?: Child[], wide?: boolean}, ...body: (Child | Child[])[]) => HTMLElement} */
export const card = (title, { note, actions, wide }, ...body) =>
  h(
    wide ? "section.card.wide" : "section.card",
    { "aria-label": title },
    h("header", h("h2", title), note && h("span.note", note), spacer(), actions),
    ...body,
  );
