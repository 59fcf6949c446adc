// What the graph can be coloured by.

/** @import { GraphNode, Model, Row, Source } from "../../model/types.js" */
/** @import { Format } from "../../ui/format.js" */
import { counted, showChange, showTime } from "../../ui/format.js";

/**
 * @typedef {object} Metric
 * @property {string} id
 * @property {string} title
 * @property {(model: Model, source?: Source) => Row[]} rows one for each node
 * @property {string} field
 * @property {Format} format
 * @property {(a: number, b: number) => number} combine gives a scope the value of its contents
 * @property {boolean} [signed]
 */

/** @type {Metric["rows"]} */
export const statRows = (model, source) =>
  source ? model.rows("node_sources").filter((row) => row.source === source) : model.rows("nodes");
/** @type {Metric["rows"]} */
const arrangementRows = (model, source) =>
  model.rows("arrangements").filter((row) => row.source === source);
/** @type {Metric["combine"]} */
const add = (a, b) => a + b;

/** @type {Metric[]} */
export const METRICS = [
  {
    id: "change",
    title: "Change in time",
    rows: (model, source) =>
      source ? [] : model.rows("changes").filter((row) => row.by === "node"),
    field: "change",
    format: (change) => showChange(change, showTime),
    combine: add,
    signed: true,
  },
  { id: "time", title: "Time", rows: statRows, field: "self", format: showTime, combine: add },
  {
    id: "max",
    title: "Longest run",
    rows: statRows,
    field: "max",
    format: showTime,
    combine: Math.max,
  },
  {
    id: "count",
    title: "Runs",
    rows: statRows,
    field: "count",
    format: (count) => counted(count, "run"),
    combine: add,
  },
  {
    id: "size",
    title: "Arrangement size (summed peak)",
    rows: arrangementRows,
    field: "max_size",
    format: (count) => counted(count, "record"),
    combine: add,
  },
];

/** @type {(model: Model, metric: Metric, source?: Source) => Map<GraphNode, number>} */
export function measure(model, { rows, field, combine }, source) {
  const values = new Map();
  for (const row of rows(model, source))
    for (let node = row.node; node && row[field] !== undefined; node = node.parent)
      values.set(node, combine(values.get(node) ?? 0, row[field]));
  return values;
}
