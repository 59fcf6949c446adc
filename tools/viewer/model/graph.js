// The program's graph: its scopes as laid out by formats/dot/layout.c, and what feeds what.

/** @import { GraphNode, Model, Row } from "./types.js" */
import { derived, entry, groupBy } from "./collections.js";

/** @typedef {{width: number, height: number, boxes: Row[], ports: Row[], edges: Row[]}} Scope */

/** By the scope's node; `undefined` is the top level. @type {(model: Model) => Map<GraphNode | undefined, Scope>} */
export const scopesOf = derived((model) => {
  const [boxes, ports, edges] = ["graph_boxes", "graph_ports", "graph_edges"].map((table) =>
    groupBy(model.rows(table), (row) => row.scope),
  );
  return new Map(
    model.rows("graph_scopes").map(({ scope, width, height }) => [
      scope,
      {
        width,
        height,
        boxes: boxes.get(scope) ?? [],
        ports: ports.get(scope) ?? [],
        edges: edges.get(scope) ?? [],
      },
    ]),
  );
});

/** Why the graph cannot be drawn, if it cannot. @param {Model} model */
export function whyNoGraph(model) {
  const cut = ["graph_scopes", "graph_boxes", "graph_ports", "graph_edges"].some(
    (table) => model.omitted(table).count,
  );
  return cut
    ? "The graph is too large for the page. tl-render-dot --scope draws a part of it."
    : model.rows("graph_missing")[0]?.message;
}

/** @type {(node: GraphNode | undefined, scope: GraphNode) => boolean} */
export function isWithin(node, scope) {
  while (node && node !== scope) node = node.parent;
  return !!node;
}

/** A point that edges join: an operator, or one port of a scope. @typedef {{leaf?: GraphNode, up: Step[], down: Step[]}} Joint */
/** @typedef {{row: Row, joint: Joint}} Step */

const jointsOf = derived((model) => {
  const scopes = scopesOf(model);
  /** @type {Map<string, Joint>} */
  const joints = new Map();
  /** @type {(node: GraphNode, side: string, port?: number) => Joint} */
  const joint = (node, side, port) =>
    scopes.has(node)
      ? entry(joints, `${node.id} ${side} ${port}`, () => ({ up: [], down: [] }))
      : entry(joints, node.id, () => ({ leaf: node, up: [], down: [] }));
  for (const row of model.rows("graph_edges")) {
    const { edge, scope } = row;
    const from = joint(edge.from, edge.from === scope ? "in" : "out", edge.from_port);
    const to = joint(edge.to, edge.to === scope ? "out" : "in", edge.to_port);
    from.down.push({ row, joint: to });
    to.up.push({ row, joint: from });
  }
  return [...joints.values()];
});

/**
 * What feeds `node`, or is fed by it: through scopes' ports, and unless `nearest`, through operators.
 * @param {Model} model
 * @param {GraphNode} node
 * @param {"up" | "down"} direction
 */
export function reach(model, node, direction, nearest = false) {
  const joints = new Map(
    jointsOf(model)
      .filter(({ leaf }) => isWithin(leaf, node))
      .map((joint) => [joint, 0]),
  );
  /** @type {{nodes: Set<GraphNode>, edges: Map<Row, number>}} with each edge's distance */
  const found = { nodes: new Set(), edges: new Map() };
  for (const [joint, distance] of joints)
    for (const { row, joint: next } of joint[direction]) {
      found.edges.set(row, distance);
      if (next.leaf && !isWithin(next.leaf, node)) found.nodes.add(next.leaf);
      if ((!nearest || !next.leaf) && !joints.has(next)) joints.set(next, distance + 1);
    }
  return found;
}
