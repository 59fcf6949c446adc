// Opens scopes in place. Each was laid out with its child scopes as small boxes, so the rows and
// columns that an open one lies in are stretched until its contents fit.

/** @import { GraphNode, Model, Row } from "../../model/types.js" */
import { firstAbove } from "../../model/collections.js";
import { scopesOf } from "../../model/graph.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Rectangle */
/** @typedef {Rectangle & {node: GraphNode, isScope: boolean, inner?: Picture}} Box `inner` if it is open */
/** @typedef {{row: Row, points: number[], bounds: Rectangle}} Route */
/** @typedef {{width: number, height: number, boxes: Box[], routes: Route[], ports: Row[]}} Picture in its own coordinates */

/** The room for an open scope's name, above its contents. */
export const TITLE = 30;
const PORT_RADIUS = 4;

/** A mapping that never shrinks a distance, and makes each interval as long as it needs.
 * @param {{from: number, to: number, length: number}[]} needs */
function stretch(needs) {
  const marks = [...new Set(needs.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const added = marks.map(() => 0);
  /** @param {number} value */
  const map = (value) => {
    const next = firstAbove(marks, value);
    if (!next || next === marks.length) return value + (added[next - 1] ?? 0);
    const share = (value - marks[next - 1]) / (marks[next] - marks[next - 1]);
    return value + added[next - 1] + (added[next] - added[next - 1]) * share;
  };
  for (const { from, to, length } of needs.sort((a, b) => a.length - b.length)) {
    const lacking = length - (map(to) - map(from));
    for (let i = firstAbove(marks, from); lacking > 0 && i < marks.length; i++)
      added[i] += lacking * Math.min(1, (marks[i] - from) / (to - from));
  }
  return map;
}

/** Where an edge meets a box: at the port inside if the box is open, else where it did before.
 * @type {(box: Box, before: Row, side: string, port: number, x: number, y: number) => number[]} */
function meeting(box, before, side, port, x, y) {
  const dot = box.inner?.ports.find((each) => each.side === side && each.port === port);
  if (dot)
    return [box.x + dot.x, box.y + TITLE + dot.y + (side === "in" ? -PORT_RADIUS : PORT_RADIUS)];
  return [
    box.x + ((x - before.x) / before.width) * box.width,
    box.y + ((y - before.y) / before.height) * box.height,
  ];
}

/** @param {number[]} points */
function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.filter((_, i) => i % 2 === axis));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/** An edge stretched with its scope, and joined to its boxes again.
 * @type {(row: Row, placed: Map<GraphNode, {row: Row, box: Box}>, xOf: (x: number) => number, yOf: (y: number) => number) => Route} */
function reroute(row, placed, xOf, yOf) {
  const { edge, points: before } = row;
  /** @type {number[]} */
  const points = before.map((/** @type {number} */ value, /** @type {number} */ i) =>
    i % 2 ? yOf(value) : xOf(value),
  );
  /** @type {(end: GraphNode, side: string, port: number, at: number, control: number) => void} */
  const attach = (end, side, port, at, control) => {
    const part = placed.get(end);
    if (!part) return;
    const [x, y] = meeting(part.box, part.row, side, port, before[at], before[at + 1]);
    points[control] += x - points[at];
    // To a port, an edge comes straight through the side of its scope.
    const straight = side === "in" ? -2 * TITLE : TITLE;
    points[control + 1] = y + (part.box.inner ? straight : before[control + 1] - before[at + 1]);
    points.splice(at, 2, x, y);
  };
  attach(edge.from, "out", edge.from_port, 0, 2);
  attach(edge.to, "in", edge.to_port, points.length - 2, points.length - 4);
  return { row, points, bounds: boundsOf(points) };
}

/** @type {(model: Model, isOpen: (scope: GraphNode) => boolean, node?: GraphNode) => Picture} */
export function arrange(model, isOpen, node) {
  const scopes = scopesOf(model);
  const scope = scopes.get(node) ?? { width: 1, height: 1, boxes: [], ports: [], edges: [] };
  const parts = scope.boxes.map((row) => {
    const isScope = scopes.has(row.node);
    const inner = isScope && isOpen(row.node) ? arrange(model, isOpen, row.node) : undefined;
    return {
      row,
      isScope,
      inner,
      width: Math.max(row.width, inner?.width ?? 0),
      height: inner ? TITLE + inner.height : row.height,
    };
  });
  const open = parts.filter((part) => part.inner);
  const xOf = stretch(
    open.map(({ row, width }) => ({ from: row.x, to: row.x + row.width, length: width })),
  );
  const yOf = stretch(
    open.map(({ row, height }) => ({ from: row.y, to: row.y + row.height, length: height })),
  );
  /** @type {Map<GraphNode, {row: Row, box: Box}>} */
  const placed = new Map();
  for (const { row, ...box } of parts) {
    const x = (xOf(row.x) + xOf(row.x + row.width) - box.width) / 2;
    const y = node ? (yOf(row.y) + yOf(row.y + row.height) - box.height) / 2 : yOf(row.y);
    placed.set(row.node, { row, box: { ...box, x, y, node: row.node } });
  }

  const routes = scope.edges.map((row) => reroute(row, placed, xOf, yOf));
  const ports = scope.ports.map((port) => ({ ...port, x: xOf(port.x), y: yOf(port.y) }));
  return {
    width: xOf(scope.width),
    height: yOf(scope.height),
    boxes: [...placed.values()].map(({ box }) => box),
    routes,
    ports,
  };
}

/** The innermost box for which `test` holds at each level, in the whole picture's coordinates.
 * @type {(picture: Picture, test: (box: Box) => boolean, x?: number, y?: number) => Box | undefined} */
export function findBox(picture, test, x = 0, y = 0) {
  for (const local of picture.boxes) {
    const box = { ...local, x: x + local.x, y: y + local.y };
    if (test(box)) return (box.inner && findBox(box.inner, test, box.x, box.y + TITLE)) ?? box;
  }
  return undefined;
}
