// One machine over the whole run: memory against its limits, other counters, and what it is.

/** @import { Row, View } from "../../model/types.js" */
/** @import { Machine } from "./machines.js" */
/** @import { Choices } from "../../ui/controls.js" */
/** @import { Line } from "../../ui/charts.js" */
import { groupBy, largest } from "../../model/collections.js";
import { processName } from "../../model/names.js";
import { lineChart } from "../../ui/charts.js";
import { seriesColor, theme } from "../../ui/colors.js";
import { card, chosen, picker, segments, spacer, toolbar } from "../../ui/controls.js";
import { facts, fill, h, whenChanged } from "../../ui/dom.js";
import { seriesLine } from "../../ui/evidence.js";
import { capitalized, counted, formatForUnit, showBytes, showPercent } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { machinesBySession } from "./machines.js";

const MOST_LINES = 8;
const MOST_CHARTS = 16;

/** @type {Choices} */
const SCALES = [
  ["percent", "Percent of limit"],
  ["bytes", "Bytes"],
];

/** @type {Record<string, string>} */
const WORDS = { jvm: "JVM", gc: "GC", os: "OS", s: "second", arch: "architecture" };

/** "jvm_max" is "JVM max". @param {string} key */
const readable = (key) =>
  /^[a-z0-9_]+$/.test(key)
    ? capitalized(
        key
          .split("_")
          .map((word) => (Object.hasOwn(WORDS, word) ? WORDS[word] : word))
          .join(" "),
      )
    : key;

/** @param {Row} row */
const isMemory = ({ track }) => track.unit === "bytes";
/** @param {Row} row */
const isOnDevice = ({ track }) => /^(device|[gn]pu)/i.test(track.name ?? "");
/** Counters called "figure: part" share a chart. @param {Row} row */
const nameParts = ({ track }) => (track.name ?? "").split(/: (.*)/s);

/** The highest that fit a chart, each named with its process if there are several.
 * @type {(rows: Row[], nameOf: (row: Row) => string) => {rows: Row[], lines: Line[], note?: string}} */
function chooseLines(all, nameOf) {
  const rows = [...all].sort((a, b) => b.max - a.max).slice(0, MOST_LINES);
  rows.sort((a, b) => all.indexOf(a) - all.indexOf(b));
  const several = all.some((row) => row.track.pid !== all[0].track.pid);
  const lines = rows.map((row) =>
    seriesLine(row, [several && processName(row.track), nameOf(row)].filter(Boolean).join(" · ")),
  );
  const note = all.length > rows.length ? `the highest of ${all.length}` : undefined;
  return { rows, lines, note };
}

/** @type {(title: string, all: Row[], range: {from: number, to: number}) => HTMLElement | 0} */
function memoryChart(title, all, range) {
  if (!all.length) return 0;
  const { rows, lines, note } = chooseLines(all, (row) => readable(row.track.name ?? ""));
  const inPercent = chosen("scale", SCALES) === "percent" && rows.every((row) => row.track.limit);
  const limits = lines.flatMap((line, i) => {
    const { limit } = rows[i].track;
    const scale = inPercent ? 100 / limit : 1;
    const scaled = (/** @type {ArrayLike<number>} */ values) =>
      Array.from(values, (v) => v * scale);
    Object.assign(line, { y: scaled(line.y), high: scaled(line.high ?? line.y) });
    if (!limit) return [];
    line.describe = (value) =>
      `${showBytes(value / scale)} of ${showBytes(limit)} (${showPercent(value / scale, limit)})`;
    const name = inPercent ? "Limit" : `${line.name} limit`;
    const color = inPercent ? theme.muted : seriesColor(i);
    return inPercent && i
      ? []
      : [{ name, color, dashed: true, x: [range.from], y: [limit * scale] }];
  });
  return lineChart({
    title,
    note: note ?? (lines.length + limits.length === 1 ? lines[0].name : undefined),
    wide: true,
    height: 220,
    lines: [...lines, ...limits],
    format: inPercent ? (value) => `${value.toFixed(0)}%` : showBytes,
    range,
  });
}

/** @type {(rows: Row[], range: {from: number, to: number}) => HTMLElement[]} */
function otherCharts(rows, range) {
  const groups = [...groupBy(rows, (row) => `${nameParts(row)[0]}\n${row.track.unit}`).values()];
  const charts = groups.slice(0, MOST_CHARTS).map((group) => {
    const title = readable(nameParts(group[0])[0]);
    const { lines, note } = chooseLines(group, (row) => nameParts(row)[1] ?? title);
    return lineChart({ title, note, lines, format: formatForUnit(group[0].track.unit), range });
  });
  const rest = groups.length - charts.length;
  return rest
    ? [...charts, h("p.note.wide", `${counted(rest, "more counter")} in Tables.`)]
    : charts;
}

/** @param {Row} row */
function factText({ key, value }) {
  if (typeof value === "number" && /_max$|memory|mem$/i.test(key)) return showBytes(value);
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {Machine} machine */
function cardsOf({ series, facts: rows }) {
  const times = series.flatMap((row) => [row.ts[0], row.ts.at(-1)]);
  const shift = series[0]?.track.source.shift;
  const from = shift - largest(times, (ts) => -ts, -Infinity);
  const range = { from, to: Math.max(from + 1, shift + largest(times, (ts) => ts, -Infinity)) };
  const memory = series.filter(isMemory);
  return [
    !series.length && h("p.note.wide", "No samples were recorded."),
    memoryChart(
      "Memory",
      memory.filter((row) => !isOnDevice(row)),
      range,
    ),
    memoryChart("Device memory", memory.filter(isOnDevice), range),
    ...otherCharts(
      series.filter((row) => !isMemory(row)),
      range,
    ),
    ...[...groupBy(rows, (row) => row.section)].map(([section, pairs]) =>
      card(
        readable(section ?? ""),
        {},
        facts(pairs.map((row) => [readable(row.key ?? ""), factText(row)])),
      ),
    ),
  ];
}

/** @type {View} */
export const systemView = {
  id: "system",
  title: "System",
  hasData: (model) => machinesBySession(model).size > 0,
  mount(root, model) {
    const sessions = machinesBySession(model);
    /** @type {Choices} */
    const sessionChoices = [...sessions.keys()].map((name) => [name, name]);
    const hasLimits = model.tracks.some((track) => track.limit);
    const [bar, cards] = [toolbar(), h("div.cards", { tabIndex: -1 })];
    root.append(bar, cards);
    const build = whenChanged(() => {
      const machines = sessions.get(chosen("session", sessionChoices)) ?? [];
      /** @type {Choices} */
      const choices = machines.map(({ source, name }) => [source.id, name]);
      const id = chosen("machine", choices);
      fill(
        bar,
        picker("session", "Session", sessionChoices, { machine: undefined }),
        picker("machine", "Machine", choices),
        spacer(),
        hasLimits && segments("scale", "Memory scale", SCALES),
      );
      fill(cards, cardsOf(machines.find(({ source }) => source.id === id) ?? machines[0]));
    });
    return () => build(theme.dark, ...["session", "machine", "scale"].map(state.get));
  },
};
