// Everything a reader has chosen lives in the URL's fragment, so back, reload and links work.
// Views change the state and then draw from it.

/** @typedef {Record<string, string | number | undefined>} Changes undefined or "" removes a key */

/** Browsers refuse a history that is rewritten on every frame. */
const SAVE_DELAY_MS = 200;

let current = new URLSearchParams(location.hash.slice(1));
let saveTimer = 0;
let frame = 0;
let listener = () => {};

/** @param {Changes} changes */
function changed(changes) {
  const next = new URLSearchParams(current);
  for (const [key, value] of Object.entries(changes))
    if (value === undefined || value === "") next.delete(key);
    else next.set(key, String(value));
  return next;
}

function save() {
  clearTimeout(saveTimer);
  history.replaceState(null, "", `#${current}`);
}

/** Updates the open view before the next paint. */
export function refresh() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    listener();
  });
}

export const state = {
  /** @param {string} key */
  get: (key) => current.get(key) ?? "",

  /** @type {(key: string, otherwise: number) => number} */
  number(key, otherwise) {
    const value = Number(current.get(key) ?? NaN);
    return Number.isFinite(value) ? value : otherwise;
  },

  /** @param {string} key of a list of ids */
  list: (key) => current.get(key)?.split(" ") ?? [],

  /** Adds `id` to a list, or takes it out. @type {(key: string, id: string) => void} */
  toggle(key, id) {
    const ids = new Set(state.list(key));
    if (!ids.delete(id)) ids.add(id);
    state.set({ [key]: [...ids].join(" ") });
  },

  /** A small change, which the back button skips. @param {Changes} changes */
  set(changes) {
    current = changed(changes);
    clearTimeout(saveTimer);
    saveTimer = setTimeout(save, SAVE_DELAY_MS);
    refresh();
  },

  /** A step, which the back button undoes. @param {Changes} changes */
  go(changes) {
    const next = changed(changes);
    if (String(next) === String(current)) return;
    save();
    current = next;
    history.pushState(null, "", `#${current}`);
    refresh();
  },

  /** @param {Changes} changes */
  href: (changes) => `#${changed(changes)}`,

  /** @param {() => void} callback */
  listen(callback) {
    listener = callback;
    addEventListener("popstate", () => {
      clearTimeout(saveTimer);
      current = new URLSearchParams(location.hash.slice(1));
      refresh();
    });
  },
};
