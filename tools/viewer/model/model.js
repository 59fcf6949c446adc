// Turns the page's data into objects that refer to each other.

/** @import { Model, Row, Source } from "./types.js" */
import { alignClocks } from "./clock.js";
import { entry } from "./collections.js";
import { addRunningSpans } from "./running.js";

/** @type {Source} */
const UNKNOWN_SOURCE = { id: "", label: "", origin: "0", shift: 0, session: 0 };

/**
 * @param {{fields: string, rows: any[][]}} table
 * @param {Record<string, any[] | undefined>} entities
 */
function expandRows(table, entities) {
  const columns = table.fields.split(" ").map((field) => {
    const [key, kind] = field.split("@");
    return { key, list: entities[kind] };
  });
  return table.rows.map((cells) => {
    /** @type {Row} */
    const row = {};
    columns.forEach(
      ({ key, list }, i) => (row[key] = list ? list[cells[i]] : (cells[i] ?? undefined)),
    );
    return row;
  });
}

/**
 * @param {any} data
 * @returns {Model}
 */
export function buildModel(data) {
  const { sources, tracks, nodes, edges, labels, tables } = data;
  for (const source of sources) source.shift = source.session = 0;
  for (const track of tracks) track.source = sources[track.source] ?? UNKNOWN_SOURCE;
  for (const node of nodes) node.parent = nodes[node.parent];
  for (const edge of edges) Object.assign(edge, { from: nodes[edge.from], to: nodes[edge.to] });
  for (const label of labels) {
    label.node = nodes[label.node];
    label.name ??= label.node?.name ?? "";
  }
  const entities = { source: sources, track: tracks, node: nodes, edge: edges };
  /** @type {Map<string, Row[]>} */
  const expanded = new Map();
  /** @type {Model} */
  const model = {
    ...data,
    start: 0,
    end: 0,
    sessions: 0,
    rows: (name) => entry(expanded, name, () => expandRows(tables[name], entities)),
    omitted: (name) => ({ count: tables[name].omitted, weight: tables[name].omitted_weight }),
  };
  addRunningSpans(model);
  alignClocks(model);
  return model;
}
