// Figures and charts about one thing, for the side panels of several views.

/** @import { GraphNode, Model, Row, Source } from "../model/types.js" */
/** @import { Child } from "./dom.js" */
import { derived, groupBy } from "../model/collections.js";
import { sourceOrder, sourceWord } from "../model/names.js";
import { barChart, lineChart } from "./charts.js";
import { button, card, spacer } from "./controls.js";
import { facts, h } from "./dom.js";
import { counted, showCount, showTime } from "./format.js";
import { histogram } from "./histogram.js";

const MOST_SOURCE_BARS = 32;

const statsByNode = derived((model) => groupBy(model.rows("node_sources"), (row) => row.node));

/** @type {(title: string, close: () => void) => HTMLElement} */
export function sideHeader(title, close) {
  const closer = button("×", close, "Close");
  closer.classList.add("quiet");
  return h("header", h("h2", title), spacer(), closer);
}

/** @type {(value: number | undefined) => string | undefined} */
const time = (value) => (value === undefined ? undefined : showTime(value));

/** The figures and histogram of a row with a distribution. @type {(row: Row, title?: string) => Child[]} */
export function distribution(row, title = "Durations") {
  const figures = facts([
    [
      "Count",
      `${showCount(row.count)}${row.open ? `, and ${showCount(row.open)} that never ended` : ""}`,
    ],
    ["Total", time(row.inclusive ?? row.total)],
    ["Self", time(row.self)],
    ["On a CPU", row.cpu_dur && time(row.cpu_dur)],
    ["Mean", row.count && `${time(row.mean)}${row.stddev ? ` ± ${time(row.stddev)}` : ""}`],
    row.count > 1 && ["Min, max", `${time(row.min)}, ${time(row.max)}`],
    row.count > 1 && ["p50, p90, p99", [row.p50, row.p90, row.p99].map(time).join(", ")],
  ]);
  return [figures, row.count > 1 && row.sketch?.length && histogram({ title }, row)];
}

/** @type {(model: Model, node: GraphNode) => Child} */
export function nodeSpread(model, node) {
  const all = statsByNode(model).get(node) ?? [];
  const rows = all.slice(0, MOST_SOURCE_BARS).sort((a, b) => sourceOrder(a.source, b.source));
  const bars = rows.map((row) => ({
    name: row.source.label,
    values: [row.self],
    remark: `${showCount(row.count)}×`,
  }));
  const note = all.length > rows.length ? `the slowest ${rows.length}` : undefined;
  return (
    model.counts.sources > 1 &&
    bars.length &&
    barChart({ title: `Self time by ${sourceWord(model)}`, note, bars, format: showTime })
  );
}

/** @type {(model: Model, row: Row) => Child} */
export function nameSpread(model, row) {
  const word = sourceWord(model);
  if (model.counts.sources < 2 || !row.sources) return undefined;
  if (row.sources === 1) return card(`By ${word}`, {}, `Only in ${row.slowest?.label}.`);
  const bars = [
    { name: `Most: ${row.slowest?.label}`, values: [row.source_max] },
    { name: "Mean", values: [row.inclusive / row.sources] },
    { name: "Least", values: [row.source_min] },
  ];
  return barChart({
    title: `Total by ${word}`,
    note: `in ${counted(row.sources, word)}`,
    bars,
    format: showTime,
  });
}

/** A `series` record as a line in page time. @type {(row: Row, name: string) => import("./charts.js").Line} */
export function seriesLine(row, name) {
  const { shift } = row.track?.source ?? row.source;
  return {
    name,
    x: row.ts.map((/** @type {number} */ ts) => ts + shift),
    y: row.value,
    high: row.high,
  };
}

const MOST_LINES = 16;

export const arrangementsByNode = derived((model) =>
  groupBy(model.rows("arrangements"), (row) => row.node),
);

/** Size over time and merges by level, on one source or all. @type {(model: Model, node: GraphNode, source?: Source) => Child[]} */
export function arrangementCharts(model, node, source) {
  const row = arrangementsByNode(model)
    .get(node)
    ?.find((each) => each.source === source);
  const series = model
    .rows("series")
    .filter(
      (each) => each.node === node && each.source && each.ts && (!source || each.source === source),
    );
  const largestFew = series.sort((a, b) => b.max - a.max).slice(0, MOST_LINES);
  const lines = largestFew
    .sort((a, b) => sourceOrder(a.source, b.source))
    .map((each) => seriesLine(each, each.source.label));
  /** @type {number[]} */
  const merges = row?.level_merges ?? [];
  const bars = merges.flatMap((count, level) =>
    count
      ? [{ name: `Level ${level}`, values: [count], remark: time(row?.level_time?.[level]) }]
      : [],
  );
  const note = series.length > lines.length ? `records; the largest ${lines.length}` : "records";
  return [
    lines.length &&
      lineChart({
        title: "Size over time",
        note,
        lines,
        format: showCount,
        range: { from: model.start, to: model.end },
      }),
    bars.length &&
      barChart({
        title: "Merges by level",
        note: "count, elapsed time",
        bars,
        format: showCount,
      }),
  ];
}

/** The arrangements with the most of `field`. @type {(model: Model, title: string, field: string, click: (node: GraphNode) => void, source?: Source) => HTMLElement | 0} */
export function arrangementRanking(model, title, field, click, source) {
  const rows = model.rows("arrangements").filter((row) => row.source === source && row[field] > 0);
  const bars = rows
    .sort((a, b) => b[field] - a[field])
    .slice(0, 10)
    .map((row) => ({
      name: row.node.name,
      detail: row.node.parent?.path,
      values: [row[field]],
      click: () => click(row.node),
    }));
  const peak = source || model.counts.sources < 2 ? "at their peak" : "summed peak";
  return (
    bars.length &&
    barChart({
      title,
      note: field === "batches" ? undefined : peak,
      bars,
      format: showCount,
    })
  );
}
