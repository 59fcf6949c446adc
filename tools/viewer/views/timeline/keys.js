// The timeline's keys.

/** @import { Scene } from "./scene.js" */
import { clamp } from "../../model/collections.js";
import { flowsAt } from "../../model/flows.js";
import { state } from "../../ui/state.js";
import { stepToMatch } from "./search.js";
import { markedRange } from "./viewport.js";

/** @type {[string, string][]} */
export const TIMELINE_KEYS = [
  ["W S", "Zoom in and out"],
  ["A D", "Pan"],
  ["Ctrl + wheel", "Zoom at the pointer"],
  ["Drag", "Pan; on the ruler or with Shift, measure a range"],
  ["F", "Zoom to the selection"],
  ["0", "Show the whole recording"],
  ["M", "Measure the selected span, or all in view"],
  ["N, Shift + N", "Next and previous match"],
  ["← →", "Previous and next span"],
  ["[ ]", "Follow a flow back and forward"],
  ["↑ ↓", "Choose a track"],
  ["Enter, P", "Open or close it; pin it"],
];

const ZOOM_PER_SECOND = 40;
const PIXELS_PER_SECOND = 1100;

/** W, A, S and D move smoothly for as long as they are held. @type {(scene: Scene, pointerX: () => number | undefined) => (code: string) => void} */
function glider({ viewport }, pointerX) {
  const held = new Set();
  /** @param {number} seconds */
  const move = (seconds) => {
    const [closer, right] = [
      Number(held.has("KeyW")) - Number(held.has("KeyS")),
      Number(held.has("KeyD")) - Number(held.has("KeyA")),
    ];
    const x = pointerX() ?? 0;
    if (closer)
      viewport.zoom(
        ZOOM_PER_SECOND ** (-closer * seconds),
        x > viewport.left ? viewport.time(x) : undefined,
      );
    if (right) viewport.pan(right * seconds * PIXELS_PER_SECOND);
  };
  /** @param {number} before */
  const glide = (before) =>
    requestAnimationFrame((now) => {
      move(clamp((now - before) / 1000, 0, 0.1));
      if (held.size) glide(now);
    });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  return (code) => {
    if (held.has(code)) return;
    if (held.add(code).size === 1) glide(performance.now());
    move(0.04);
  };
}

/** @type {(scene: Scene, step: number) => void} */
function moveCursor(scene, step) {
  const { rows } = scene.layout;
  const place = rows.findIndex(({ item }) => item.id === state.get("cursor"));
  const row =
    place < 0
      ? scene.layout.between(scene.scroll, scene.scroll)[0]
      : rows[clamp(place + step, 0, rows.length - 1)];
  if (!row) return;
  state.set({ cursor: row.item.id });
  scene.revealItem(row.item);
}

/** To the next span at the same depth, or the first in view on the chosen track. @type {(scene: Scene, step: number) => void} */
function moveAlong(scene, step) {
  const chosen = scene.layout.rows.find(({ item }) => item.id === state.get("cursor"))?.item.line;
  const { span } = scene;
  const line = chosen ?? span?.line;
  if (!line) return;
  const siblings = span?.line === line && line.levels[line.depth[span.index]].index;
  const index = siblings
    ? siblings[siblings.indexOf(span.index) + step]
    : line.near(0, scene.viewport.from, Infinity);
  if (index >= 0) scene.goTo(line.originals?.[index] ?? { line, index });
}

/** @type {(scene: Scene, near: "from" | "to", far: "from" | "to") => void} */
function followFlow(scene, near, far) {
  const flow =
    scene.span && flowsAt(scene.model, scene.span, near).find((each) => each[far].index >= 0);
  if (flow) scene.goTo(flow[far]);
}

/** @param {Scene} scene */
function selectedRange({ span }) {
  const from = span?.line.start[span.index] ?? 0;
  return span?.line.dur[span.index]
    ? { from, to: from + span.line.dur[span.index] }
    : markedRange();
}

/** @type {(scene: Scene, pointerX: () => number | undefined) => (event: KeyboardEvent) => void} */
export function keyHandler(scene, pointerX) {
  const { viewport } = scene;
  const glide = glider(scene, pointerX);
  const cursor = () => scene.layout.rows.find(({ item }) => item.id === state.get("cursor"))?.item;
  /** @type {Record<string, () => unknown>} */
  const actions = {
    0: () => state.go({ from: undefined, to: undefined }),
    f: (range = selectedRange(scene)) => range && state.go(viewport.framing(range.from, range.to)),
    m: (range = selectedRange(scene) ?? viewport) =>
      state.go({
        range: `${range.from} ${range.to}`,
        span: undefined,
        name: undefined,
        node: undefined,
      }),
    n: () => stepToMatch(scene, 1),
    N: () => stepToMatch(scene, -1),
    ArrowLeft: () => moveAlong(scene, -1),
    ArrowRight: () => moveAlong(scene, 1),
    ArrowUp: () => moveCursor(scene, -1),
    ArrowDown: () => moveCursor(scene, 1),
    "[": () => followFlow(scene, "to", "from"),
    "]": () => followFlow(scene, "from", "to"),
    Enter: (item = cursor()) => item && state.toggle("toggled", item.id),
    p: (item = cursor()) => item?.track && state.toggle("pins", item.id),
  };
  return (event) => {
    const action = /^Key[WASD]$/.test(event.code) ? () => glide(event.code) : actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };
}
