// Draws the part of a graph that is in sight, leaving out what is too small to read.

/** @import { GraphNode, Row } from "../../model/types.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Box, Picture, Rectangle, Route } from "./arrange.js" */
import { clamp } from "../../model/collections.js";
import { textOn, theme } from "../../ui/colors.js";
import { drawBox, drawChevron, drawText, fitText, setFont } from "../../ui/surface.js";
import { TITLE } from "./arrange.js";

/**
 * @typedef {object} Look
 * @property {(node: GraphNode) => {fill: string, caption?: string, outline?: string, faded?: boolean}} node
 * @property {(row: Row) => {color?: string, caption?: string, faded?: boolean}} edge of a graph_edges row
 */

export const TOGGLE_WIDTH = 22;
/** Below these scales a box has only its name, in larger type, and then no text. */
export const CAPTION_SCALE = 0.62;
const NAME_SCALE = 0.24;
const FADED = 0.3;

/** @type {(a: Rectangle, b: Rectangle) => boolean} */
const overlap = (a, b) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/** @type {(pen: Pen, box: Rectangle, fill: string, outline: string, lineWidth: number) => void} */
function drawFrame(pen, { x, y, width, height }, fill, outline, lineWidth) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: outline, lineWidth });
  pen.beginPath();
  pen.roundRect(x, y, width, height, 6);
  pen.fill();
  pen.stroke();
}

/** @type {(pen: Pen, box: Box, scale: number, look: Look) => void} */
function drawClosed(pen, box, scale, look) {
  const { x, y, width, height, node, isScope } = box;
  const { fill, caption, outline, faded } = look.node(node);
  if (scale < NAME_SCALE / 2)
    return drawBox(pen, outline ?? fill, x, y, width, height, faded ? FADED : 1);
  pen.globalAlpha = faded ? FADED : 1;
  if (isScope) drawFrame(pen, { ...box, x: x + 3, y: y + 3 }, theme.surface, theme.muted, 0.6);
  drawFrame(pen, box, fill, outline ?? theme.muted, outline ? 2.5 / Math.min(scale, 1) : 0.6);
  const color = textOn(fill);
  const indent = isScope ? TOGGLE_WIDTH - 8 : 0;
  const middle = x + (width + indent) / 2;
  const captioned = caption && scale >= CAPTION_SCALE;
  if (isScope) drawChevron(pen, x + 11, y + height / 2, false, color);
  if (scale >= NAME_SCALE) {
    setFont(pen, scale >= CAPTION_SCALE ? 12 : clamp(Math.round(8.5 / scale), 12, 24), 500);
    drawText(
      pen,
      fitText(pen, node.name, width - indent - 6),
      middle,
      y + (captioned ? 13 : height / 2),
      color,
      "center",
    );
  }
  if (captioned) {
    setFont(pen, 11);
    drawText(pen, fitText(pen, caption, width - indent - 6), middle, y + 28, color, "center");
  }
  pen.globalAlpha = 1;
}

/** Inside the scopes that are `depth` deep. @param {number} depth */
const ground = (depth) => (depth % 2 ? theme.raised : theme.surface);

/** Text that hides the edges behind it. @type {(pen: Pen, text: string, x: number, y: number, color: string, depth: number) => void} */
function drawOverEdges(pen, text, x, y, color, depth) {
  Object.assign(pen, {
    strokeStyle: ground(depth),
    lineWidth: 4,
    lineJoin: "round",
    textAlign: "left",
  });
  pen.strokeText(text, x, y);
  drawText(pen, text, x, y, color);
}

/** @type {(pen: Pen, box: Box, scale: number, look: Look, depth: number) => void} */
function drawTitle(pen, box, scale, look, depth) {
  const { caption } = look.node(box.node);
  const size = clamp(Math.round(11 / scale), 13, 24);
  if (size * scale < 4) return;
  const [x, y] = [box.x + TOGGLE_WIDTH + 2, box.y + TITLE / 2 + 2];
  drawChevron(pen, box.x + 13, y, true, theme.muted);
  setFont(pen, size, 600);
  const name = fitText(pen, box.node.name, box.width - TOGGLE_WIDTH - 8);
  const used = pen.measureText(name).width + size * 0.7;
  drawOverEdges(pen, name, x, y, theme.text, depth);
  setFont(pen, size - 1);
  if (caption && used + pen.measureText(caption).width < box.width - TOGGLE_WIDTH - 8)
    drawOverEdges(pen, caption, x + used, y, theme.muted, depth);
}

/** @type {(pen: Pen, route: Route, scale: number, look: Look, depth: number) => void} */
function drawRoute(pen, { row, points }, scale, look, depth) {
  const { color, caption, faded } = look.edge(row);
  const stroke = color ?? theme.muted;
  Object.assign(pen, {
    strokeStyle: stroke,
    fillStyle: stroke,
    globalAlpha: faded ? FADED : 1,
    lineWidth: Math.max(color ? 2 : 1, (color ? 1.5 : 0.6) / scale),
  });
  pen.beginPath();
  pen.moveTo(points[0], points[1]);
  for (let i = 2; i + 5 < points.length; i += 6)
    pen.bezierCurveTo(
      points[i],
      points[i + 1],
      points[i + 2],
      points[i + 3],
      points[i + 4],
      points[i + 5],
    );
  pen.stroke();
  if (scale >= NAME_SCALE) {
    const [controlX, controlY, x, y] = points.slice(-4);
    const angle =
      x === controlX && y === controlY
        ? Math.atan2(y - points[points.length - 7], x - points[points.length - 8])
        : Math.atan2(y - controlY, x - controlX);
    pen.beginPath();
    pen.moveTo(x, y);
    for (const turn of [-0.42, 0.42])
      pen.lineTo(x - 8 * Math.cos(angle + turn), y - 8 * Math.sin(angle + turn));
    pen.fill();
  }
  if (caption && scale >= CAPTION_SCALE) {
    // At the middle of the first curve.
    const [x, y] = [0, 1].map(
      (axis) => (points[axis] + 3 * points[axis + 2] + 3 * points[axis + 4] + points[axis + 6]) / 8,
    );
    setFont(pen, 10);
    drawOverEdges(pen, caption, x + 6, y, stroke, depth);
  }
  pen.globalAlpha = 1;
}

/** @type {(pen: Pen, picture: Picture, visible: Rectangle, scale: number, look: Look, depth?: number) => void} */
export function drawPicture(pen, picture, visible, scale, look, depth = 0) {
  const boxes = picture.boxes.filter((box) => overlap(box, visible));
  for (const box of boxes) {
    if (!box.inner) continue;
    const { outline } = look.node(box.node);
    drawFrame(
      pen,
      box,
      ground(depth + 1),
      outline ?? theme.line,
      (outline ? 2 : 1) / Math.min(scale, 1),
    );
    pen.save();
    pen.translate(box.x, box.y + TITLE);
    drawPicture(
      pen,
      box.inner,
      { ...visible, x: visible.x - box.x, y: visible.y - box.y - TITLE },
      scale,
      look,
      depth + 1,
    );
    pen.restore();
  }
  for (const route of picture.routes) {
    const { bounds } = route;
    if ((bounds.width + bounds.height) * scale > 3 && overlap(bounds, visible))
      drawRoute(pen, route, scale, look, depth);
  }
  pen.fillStyle = theme.muted;
  for (const { x, y } of scale >= NAME_SCALE ? picture.ports : []) {
    pen.beginPath();
    pen.arc(x, y, 4, 0, 2 * Math.PI);
    pen.fill();
  }
  for (const box of boxes)
    if (box.inner) drawTitle(pen, box, scale, look, depth + 1);
    else drawClosed(pen, box, scale, look);
}
