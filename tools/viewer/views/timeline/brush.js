// The strip above the tracks: the whole recording's load, with a brush over the part in view.

/** @import { Drag, Pen, Target } from "../../ui/surface.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Viewport } from "./viewport.js" */
import { clamp, largest } from "../../model/collections.js";
import { sampleLoad, wholeLoad } from "../../model/loads.js";
import { mix, theme } from "../../ui/colors.js";
import { showTime } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { Surface, drawArea, drawBox, drawText, setFont } from "../../ui/surface.js";

const HANDLE = 6;
const CURSORS = { outside: "crosshair", middle: "grab", left: "ew-resize", right: "ew-resize" };

/** @type {(viewport: Viewport, time: number) => number} */
const xOf = ({ left, width, whole }, time) =>
  left + ((time - whole.from) / (whole.to - whole.from)) * width;
/** @type {(viewport: Viewport, x: number) => number} */
const timeOf = ({ left, width, whole }, x) =>
  whole.from + ((x - left) / width) * (whole.to - whole.from);

/** @type {(viewport: Viewport, x: number) => keyof CURSORS} */
function partAt(viewport, x) {
  const [left, right] = [xOf(viewport, viewport.from), xOf(viewport, viewport.to)];
  if (right - left >= viewport.width - 1 || x < left - HANDLE || x > right + HANDLE)
    return "outside";
  if (right - left < 3 * HANDLE) return "middle";
  return x < left + HANDLE ? "left" : x > right - HANDLE ? "right" : "middle";
}

/** Veils what is out of view. @type {(pen: Pen, viewport: Viewport, height: number) => void} */
function drawBrush(pen, viewport, height) {
  const { left, width } = viewport;
  const [start, end] = [xOf(viewport, viewport.from), xOf(viewport, viewport.to)];
  if (end - start >= width - 1) return;
  drawBox(pen, theme.raised, left, 0, start - left, height, 0.72);
  drawBox(pen, theme.raised, end, 0, left + width - end, height, 0.72);
  for (const edge of [start, end]) {
    drawBox(pen, theme.text, edge - 0.5, 0, 1, height);
    drawBox(pen, theme.text, edge - 2, height / 2 - 7, 4, 14);
  }
}

/** @type {(viewport: Viewport, x: number) => Target} */
function brushTarget(viewport, x) {
  const [time, half] = [timeOf(viewport, x), viewport.length / 2];
  return {
    cursor: CURSORS[partAt(viewport, x)],
    click: () => viewport.show(time - half, time + half),
    doubleClick: () => state.go(viewport.showing(viewport.whole.from, viewport.whole.to)),
  };
}

/** @type {(viewport: Viewport, x: number) => Drag} */
function dragBrush(viewport, x) {
  const { from, to, whole } = viewport;
  const part = partAt(viewport, x);
  const anchor = part === "left" ? to : part === "right" ? from : timeOf(viewport, x);
  return {
    move(toX) {
      const time = clamp(timeOf(viewport, toX), whole.from, whole.to);
      if (part === "middle") viewport.show(from + time - anchor, to + time - anchor);
      else viewport.show(Math.min(anchor, time), Math.max(anchor, time));
    },
  };
}

/** @param {Scene} scene */
export function makeBrush({ model, viewport }) {
  const { loads, of } = wholeLoad(model);
  const caption = `${showTime(model.end - model.start)}${loads.length ? `, busy ${of}` : ""}`;
  let samples = new Float32Array();
  const surface = new Surface({
    label: "The whole recording",
    draw(pen, _, height) {
      const { left, width, whole } = viewport;
      if (samples.length !== width >> 1)
        samples = sampleLoad(loads, whole.from, whole.to, width >> 1);
      const peak = largest(samples, (value) => value);
      const box = { x: left, y: 5, width, height: height - 5 };
      drawArea(pen, mix(theme.accent, theme.surface, 0.5), samples, peak, box);
      drawBrush(pen, viewport, height);
      drawBox(pen, theme.line, left - 1, 0, 1, height);
      drawText(pen, "Whole recording", 16, height / 2 - 8, theme.text);
      setFont(pen, 11);
      drawText(pen, caption, 16, height / 2 + 9, theme.muted);
    },
    target: (x) => (x < viewport.left ? undefined : brushTarget(viewport, x)),
    drag: (x) => dragBrush(viewport, x),
  });
  surface.canvas.className = "strip";
  return surface;
}
