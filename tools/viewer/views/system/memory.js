// Charts of memory: against its limits, on devices, and process by process.

/** @import { Row } from "../../model/types.js" */
/** @import { Line } from "../../ui/charts.js" */
/** @import { Choices } from "../../ui/controls.js" */
/** @import { Child } from "../../ui/dom.js" */
/** @import { TimeRange } from "./counters.js" */
import { groupBy, sum } from "../../model/collections.js";
import { processName } from "../../model/names.js";
import { barChart, lineChart } from "../../ui/charts.js";
import { seriesColor, theme } from "../../ui/colors.js";
import { chosen, picker } from "../../ui/controls.js";
import { showBytes, showPercent } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { MOST_LINES, chooseLines, readable } from "./counters.js";

const HEIGHT = 220;

/** @type {Choices} */
export const SCALES = [
  ["percent", "Percent of limit"],
  ["bytes", "Bytes"],
];

/** @param {Row} row */
export const isOnDevice = ({ track }) => /^(device|[gn]pu)/i.test(track.name ?? "");

/** @type {(line: Line, limit: number, scale: number) => Line} */
function againstLimit(line, limit, scale) {
  const scaled = (/** @type {ArrayLike<number>} */ values) => Array.from(values, (v) => v * scale);
  const describe = (/** @type {number} */ value) =>
    `${showBytes(value / scale)} of ${showBytes(limit)} (${showPercent(value / scale, limit)})`;
  return { ...line, y: scaled(line.y), high: scaled(line.high ?? line.y), describe };
}

const JVM_CAVEAT = "JVM is heap reserved, not heap in use; off heap leaves out workspaces";

/** @type {(title: string, all: Row[], range: TimeRange) => Child} */
function memoryChart(title, all, range) {
  if (!all.length) return undefined;
  const inUse = all.some((row) => row.max) ? all.filter((row) => row.max || row.track.limit) : all;
  const { rows, lines, note } = chooseLines(inUse, (row) => readable(row.track.name));
  const inPercent = chosen("scale", SCALES) === "percent" && rows.every((row) => row.track.limit);
  /** @type {(name: string, color: string, y: number) => Line} */
  const level = (name, color, y) => ({ name, color, dashed: true, x: [range.from], y: [y] });
  const limits = inPercent ? [level("Limit", theme.muted, 100)] : [];
  for (const [i, { track }] of rows.entries()) {
    if (!track.limit) continue;
    lines[i] = againstLimit(lines[i], track.limit, inPercent ? 100 / track.limit : 1);
    if (!inPercent) limits.push(level(`${lines[i].name} limit`, seriesColor(i), track.limit));
  }
  const caveat = rows.some((row) => row.track.name === "jvm") ? JVM_CAVEAT : undefined;
  return lineChart({
    title,
    note: note ?? caveat ?? (lines.length + limits.length === 1 ? lines[0].name : undefined),
    wide: true,
    height: HEIGHT,
    lines: [...lines, ...limits],
    format: inPercent ? (value) => `${value.toFixed(0)}%` : showBytes,
    range,
  });
}

/** Addresses dwarf the memory behind them, so they have a chart apart.
 * @type {(rows: Row[], range: TimeRange) => {main: Child[], addresses: Child}} */
export function memoryCards(rows, range) {
  const parts = groupBy(rows, (row) =>
    row.track.memory === "addresses" ? "addresses" : isOnDevice(row) ? "device" : "host",
  );
  return {
    main: [
      memoryChart("Memory", parts.get("host") ?? [], range),
      memoryChart("Device memory", parts.get("device") ?? [], range),
    ],
    addresses: memoryChart("Address space", parts.get("addresses") ?? [], range),
  };
}

/** The processes' counters by name. The one that holds the most of real use is first.
 * @param {Row[]} rows */
export function figuresOf(rows) {
  const figures = [...groupBy(rows, (row) => row.track.name ?? "")].map(([name, group]) => ({
    name,
    rows: group.sort((a, b) => b.max - a.max),
    isUse: Number(group[0].track.memory === "used"),
    total: sum(group, (row) => row.max),
  }));
  return figures.sort((a, b) => b.isUse - a.isUse || b.total - a.total);
}

/** @type {(title: string, note: string, rows: Row[], valueOf: (row: Row) => number) => Child} */
function processBars(title, note, rows, valueOf) {
  const bars = rows
    .filter((row) => valueOf(row) > 0)
    .sort((a, b) => valueOf(b) - valueOf(a))
    .slice(0, MOST_LINES)
    .map((row) => ({
      name: processName(row.track),
      values: [valueOf(row)],
      click: () => state.go({ process: row.track.pid }),
    }));
  return bars.length && barChart({ title, note, bars, format: showBytes });
}

/** Many processes, compared by one figure. @type {(all: Row[], range: TimeRange) => Child[]} */
export function processCards(all, range) {
  const figures = figuresOf(all);
  /** @type {Choices} */
  const choices = figures.map(({ name }) => [name, name]);
  const { name, rows } = figures.find((each) => each.name === state.get("figure")) ?? figures[0];
  const { lines, note } = chooseLines(rows, () => "");
  const actions = [picker("figure", "Figure", choices)];
  const heading = { title: "Memory by process", note, actions, wide: true };
  return [
    lineChart({ ...heading, height: HEIGHT, lines, format: showBytes, range }),
    processBars("Largest", `${name} at its peak`, rows, (row) => row.max),
    processBars("Grew most", `${name}, from first to last`, rows, (row) => row.last - row.low[0]),
  ];
}
