// Flow arrows: the selected span's whole chain, and all the others once few enough are in sight.

/** @import { Flow } from "../../model/flows.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Scene } from "./scene.js" */
import { clamp } from "../../model/collections.js";
import { flowsOf } from "../../model/flows.js";
import { theme } from "../../ui/colors.js";
import { state } from "../../ui/state.js";

const MOST_ARROWS = 120;
/** Beyond the canvas by this much, a curve looks the same wherever it ends. */
const FAR = 20000;

/** @typedef {{x1: number, y1: number, x2: number, y2: number, dashed: boolean}} Arrow */

/** The arrows that show, with `both` ends if so asked, or none if there are more than `most`. @type {(scene: Scene, flows: Flow[], height: number, most: number, both: boolean) => Arrow[]} */
function visibleArrows(scene, flows, height, most, both) {
  const { viewport } = scene;
  const arrows = [];
  for (const { from, to, row } of flows) {
    if (to.time < viewport.from || from.time > viewport.to) continue;
    const [y1, y2] = [scene.middleOf(from), scene.middleOf(to)];
    if (y1 === undefined || y2 === undefined || Math.max(y1, y2) < 0 || Math.min(y1, y2) > height)
      continue;
    const whole =
      from.time >= viewport.from &&
      to.time <= viewport.to &&
      Math.min(y1, y2) >= 0 &&
      Math.max(y1, y2) <= height;
    if (both && !whole) continue;
    const [x1, x2] = [from.time, to.time].map((time) => clamp(viewport.x(time), -FAR, FAR));
    if (arrows.push({ x1, y1, x2, y2, dashed: !!row.inferred }) > most) return [];
  }
  return arrows;
}

/** @type {(pen: Pen, arrows: Arrow[], color: string, width: number, alpha: number) => void} */
function stroke(pen, arrows, color, width, alpha) {
  Object.assign(pen, {
    strokeStyle: color,
    fillStyle: color,
    lineWidth: width,
    globalAlpha: alpha,
  });
  for (const { x1, y1, x2, y2, dashed } of arrows) {
    const reach = clamp((x2 - x1) / 2, 14, 120);
    const lift = y1 === y2 ? Math.min(14, (x2 - x1) / 2) : 0;
    pen.setLineDash(dashed ? [4, 3] : []);
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.bezierCurveTo(x1 + reach, y1 - lift, x2 - reach, y2 - lift, x2 - 4, y2);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x2, y2);
    pen.lineTo(x2 - 6, y2 - 3);
    pen.lineTo(x2 - 6, y2 + 3);
    pen.fill();
  }
  pen.setLineDash([]);
  pen.globalAlpha = 1;
}

/** @type {(pen: Pen, scene: Scene, height: number) => void} */
export function drawArrows(pen, scene, height) {
  if (scene.span)
    stroke(pen, visibleArrows(scene, scene.chain, height, Infinity, false), theme.text, 1.3, 0.85);
  else if (state.get("arrows") !== "off")
    stroke(
      pen,
      visibleArrows(scene, flowsOf(scene.model).all, height, MOST_ARROWS, true),
      theme.text,
      1,
      0.4,
    );
}
