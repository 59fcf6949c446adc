// Beside the graph: the selected node in detail, or else the top nodes.

/** @import { GraphNode, Model, Source } from "../../model/types.js" */
/** @import { Child } from "../../ui/dom.js" */
import { groupBy } from "../../model/collections.js";
import { reach } from "../../model/graph.js";
import { sourceOrder } from "../../model/names.js";
import { timelinesOf } from "../../model/spans.js";
import { barChart, lineChart } from "../../ui/charts.js";
import { link } from "../../ui/controls.js";
import { facts, h } from "../../ui/dom.js";
import {
  arrangementCharts,
  arrangementRanking,
  arrangementsByNode,
  nodeSpread,
  sideHeader,
} from "../../ui/evidence.js";
import { showCount, showTime, showValue } from "../../ui/format.js";
import { histogram } from "../../ui/histogram.js";
import { selecting, subjectLinks } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { statRows } from "./metrics.js";

const MOST_NEIGHBOURS = 12;

/** @param {GraphNode} node */
const visiting = (node) => ({ ...selecting({ node }), reveal: 1 });

/** @type {(model: Model, node: GraphNode, source?: Source) => import("../../ui/dom.js").Fact[]} */
export function nodeFacts(model, node, source) {
  const stat = statRows(model, source).find((row) => row.node === node);
  const arranged = arrangementsByNode(model)
    .get(node)
    ?.find((row) => row.source === source);
  return [
    ["Within", node.parent?.path],
    stat && ["Self", showTime(stat.self)],
    stat && stat.inclusive !== stat.self && ["Total", showTime(stat.inclusive)],
    ["Runs", stat ? showCount(stat.count) : "none recorded"],
    stat?.max && ["Longest run", showTime(stat.max)],
    stat?.skew &&
      model.counts.sources > 1 && [
        "Skew",
        `${stat.skew.toFixed(2)}×, slowest on ${stat.slowest?.label}`,
      ],
    arranged?.max_size !== undefined && [
      "Records",
      `${showCount(arranged.max_size)} ${source || model.counts.sources < 2 ? "at most" : "summed peak"}, ${showCount(arranged.final_size ?? 0)} at the end`,
    ],
    arranged && [
      "Batches, merges",
      `${showCount(arranged.batches)}, ${showCount(arranged.merges)}`,
    ],
  ];
}

/** @type {(model: Model, node: GraphNode, direction: "up" | "down") => Child} */
function neighbours(model, node, direction) {
  const nodes = [...reach(model, node, direction, true).nodes];
  const links = nodes
    .slice(0, MOST_NEIGHBOURS)
    .flatMap((each, i) => [i && ", ", link(visiting(each), each.name)]);
  return (
    nodes.length &&
    h(
      "span",
      links,
      nodes.length > MOST_NEIGHBOURS && ` and ${nodes.length - MOST_NEIGHBOURS} more`,
    )
  );
}

/** @type {(model: Model, node: GraphNode, source?: Source) => Child} */
function runsChart(model, node, source) {
  const wanted = Uint8Array.from(model.labels, (label) => Number(label.node === node));
  const timelines = [...timelinesOf(model).values()].filter(
    ({ track }) => !source || track.source === source,
  );
  const bySource = [...groupBy(timelines, ({ track }) => track.source)].sort(([a], [b]) =>
    sourceOrder(a, b),
  );
  const lines = bySource.map(([{ label }, ofSource]) => {
    const runs = [];
    for (const line of ofSource)
      for (let i = 0; i < line.count; i++)
        if (wanted[line.label[i]]) runs.push([line.start[i], line.dur[i]]);
    runs.sort((a, b) => a[0] - b[0]);
    return { name: label, x: runs.map(([start]) => start), y: runs.map(([, dur]) => dur) };
  });
  const note = model.counts.folded ? "only the longer ones" : "how long each took";
  return (
    lines.some((line) => line.x.length) &&
    lineChart({
      title: "Runs over time",
      note,
      lines,
      shape: "dots",
      format: showTime,
      range: { from: model.start, to: model.end },
    })
  );
}

/** @type {(node: GraphNode) => [string, string][]} */
const attributeFacts = ({ attributes }) =>
  Object.entries(attributes ?? {}).map(([key, value]) => [key, showValue(value)]);

/** @type {(model: Model, node: GraphNode, source?: Source) => Child[]} */
export function nodePanel(model, node, source) {
  const stat = !source && model.rows("nodes").find((row) => row.node === node);
  return [
    sideHeader(node.name, () => state.go(selecting())),
    h("p", subjectLinks(model, { node, name: node.name })),
    facts([
      ...nodeFacts(model, node, source),
      ["Reads from", neighbours(model, node, "up")],
      ["Feeds", neighbours(model, node, "down")],
      ["Id", node.producer_id],
      ...attributeFacts(node),
    ]),
    nodeSpread(model, node),
    runsChart(model, node, source),
    ...arrangementCharts(model, node, source),
    stat && stat.count > 1 && histogram({ title: "Durations" }, stat),
  ];
}

/** @type {(model: Model, source?: Source) => Child[]} */
export function topPanel(model, source) {
  const visit = (/** @type {GraphNode} */ node) => state.go(visiting(node));
  const bars = statRows(model, source)
    .slice(0, 10)
    .map(({ node, self }) => ({
      name: node.name,
      detail: node.parent?.path,
      values: [self],
      click: () => visit(node),
    }));
  return [
    bars.length && barChart({ title: "Most time", note: "self", bars, format: showTime }),
    arrangementRanking(model, "Most records", "max_size", visit, source),
    arrangementRanking(model, "Most batches", "batches", visit, source),
  ];
}
