// A page written with --every reloads when its file changes. A page on disk may not fetch itself,
// but it may show itself in a frame, and the copy in there says which revision it is.

import { h } from "./dom.js";
import { state } from "./state.js";

const PROBE = "tracelines-probe";
const PAUSE_MS = 250;
const PROBE_TIMEOUT_MS = 5000;
const HANDS_ON_MS = 700;
const MENU_OPEN_MS = 5000;

export const isProbe = window.name === PROBE && parent !== window;
/** Undefined once the recording has ended. */
export const revision = document.getElementById("revision")?.title;

export const answerProbe = () => parent.postMessage({ revision }, "*");

/** @returns {Promise<boolean>} */
function hasChanged() {
  const src = `${location.href.split(/[?#]/)[0]}?${Date.now()}`;
  const frame = /** @type {HTMLIFrameElement} */ (h("iframe", { name: PROBE, hidden: true, src }));
  return new Promise((resolve) => {
    onmessage = ({ source, data }) =>
      source === frame.contentWindow && resolve(data.revision !== revision);
    setTimeout(resolve, PROBE_TIMEOUT_MS, false);
    document.body.append(frame);
  }).finally(() => frame.remove());
}

const shownElements = () => [...document.querySelectorAll(".view:not([hidden]) > *")];

function restoreScrolling() {
  const tops = state.list("scroll");
  if (!tops.length) return;
  shownElements().forEach((element, i) => (element.scrollTop = Number(tops[i] ?? 0)));
  state.set({ scroll: undefined });
}

/** The address holds the view, zoom and selection, so a reload keeps them. */
export async function followFile() {
  restoreScrolling();
  if (!revision) return;
  let busyUntil = 0;
  const hold = (/** @type {number} */ ms) => (busyUntil = performance.now() + ms);
  for (const type of ["keydown", "wheel", "change"])
    addEventListener(type, () => hold(HANDS_ON_MS), true);
  addEventListener("pointermove", ({ buttons }) => buttons && hold(HANDS_ON_MS), true);
  addEventListener("pointerdown", ({ target }) =>
    hold(target instanceof HTMLSelectElement ? MENU_OPEN_MS : HANDS_ON_MS),
  );
  const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  do await pause();
  while (!(await hasChanged()));
  while (performance.now() < busyUntil) await pause();
  const tops = shownElements().map((element) => Math.round(element.scrollTop));
  history.replaceState(null, "", state.href({ scroll: tops.some(Boolean) ? tops.join(" ") : "" }));
  location.reload();
}
