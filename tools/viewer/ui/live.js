// A page written with --every reloads when its file changes. A page on disk may not fetch itself,
// but it may show itself in a frame, and the copy in there says which revision it is; see probe.js.

import { h } from "./dom.js";
import { state } from "./state.js";

const PROBE = "tracelines-probe";
const PAUSE_MS = 150;
const PROBE_TIMEOUT_MS = 5000;
const HANDS_ON_MS = 700;
const MENU_OPEN_MS = 5000;

/** Undefined once the recording has ended. */
export const revision = document.getElementById("revision")?.title;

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

/** @param {string} selector */
const shown = (selector) =>
  /** @type {HTMLElement[]} */ ([
    ...document.querySelectorAll(`.view:not([hidden]) :is(${selector})`),
  ]);
const scrollers = () => shown(".cards, .stage, .table, .side");

/** What the reader has done that the state does not otherwise hold. */
function notePlace() {
  const tops = scrollers().map((element) => Math.round(element.scrollTop));
  const box = shown("input").findIndex((input) => input === document.activeElement);
  const unfolded = shown("details").flatMap((each, i) => (each.hasAttribute("open") ? [i] : []));
  return {
    scroll: tops.some(Boolean) ? tops.join(" ") : "",
    typing: box < 0 ? "" : box,
    unfolded: unfolded.join(" "),
  };
}

function restorePlace() {
  const tops = state.list("scroll");
  for (const i of state.list("unfolded")) shown("details")[Number(i)]?.setAttribute("open", "");
  scrollers().forEach((element, i) => tops[i] && (element.scrollTop = Number(tops[i])));
  shown("input")[state.number("typing", -1)]?.focus();
  if (["scroll", "typing", "unfolded"].some(state.get))
    state.set({ scroll: undefined, typing: undefined, unfolded: undefined });
}

/** The address holds the view, zoom and selection, so a reload keeps them. */
export async function followFile() {
  restorePlace();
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
  history.replaceState(null, "", state.href(notePlace()));
  location.reload();
}
