// The overview's charts.

/** @import { Model, Row } from "../../model/types.js" */
import { naturalOrder, sum } from "../../model/collections.js";
import { loadsOf, recordingLength, sampleLoad } from "../../model/loads.js";
import {
  placeName,
  scheduledName,
  sourceOrder,
  sourceWord,
  spanName,
  trackName,
} from "../../model/names.js";
import { barChart, lineChart, stripChart } from "../../ui/charts.js";
import { nameColor } from "../../ui/colors.js";
import { link } from "../../ui/controls.js";
import { arrangementRanking, seriesLine } from "../../ui/evidence.js";
import { formatForUnit, showCount, showNumber, showPercent, showTime } from "../../ui/format.js";
import { selecting } from "../../ui/selection.js";
import { state } from "../../ui/state.js";

const BARS = 10;
const STRIPS = 16;
const COUNTERS = 4;

/** @type {(model: Model, title: string, table: string, rows: Row[], omitted: number) => HTMLElement | 0} */
function selfTimeChart(model, title, table, rows, omitted) {
  const work = rows.filter((row) => !row.activity && row.self > 0);
  const whole = sum(work, (row) => row.self) + omitted;
  const bars = work.slice(0, BARS).map((row) => ({
    name: spanName(row.node?.name ?? row.name),
    detail: row.node?.parent?.path,
    color: nameColor(row.node?.name ?? row.name ?? ""),
    values: [row.self],
    remark: showPercent(row.self, whole),
    facts: /** @type {[string, string][]} */ ([
      ["Self", showTime(row.self)],
      ["Total", showTime(row.inclusive)],
      ["Count", showCount(row.count)],
    ]),
    click: () =>
      state.go({
        view: "tables",
        table,
        kind: undefined,
        filter: undefined,
        reveal: 1,
        ...selecting(row),
      }),
  }));
  const actions = [link({ view: "tables", table }, "See all")];
  return bars.length && barChart({ title, note: "self time", actions, bars, format: showTime });
}

/** @param {Model} model */
function processChart(model) {
  const rows = model.rows("processes");
  const whole = sum(rows, (row) => row.total) + model.omitted("processes").weight;
  const bars = rows.slice(0, BARS).map((row) => ({
    name: scheduledName(model, row),
    color: nameColor(String(row.pid)),
    values: [row.total],
    remark: showPercent(row.total, whole),
  }));
  const actions = [link({ view: "tables", table: "processes" }, "See all")];
  return bars.length && barChart({ title: "CPU time by process", actions, bars, format: showTime });
}

/** @param {Model} model */
function threadChart(model) {
  const rows = model.rows("tracks").filter((row) => row.track.kind === "thread" && row.busy > 0);
  const bars = rows.slice(0, BARS).map(({ track, busy }) => ({
    name: trackName(track),
    detail: placeName(model, track),
    values: [busy],
    remark: showPercent(busy, recordingLength(model)),
    click: () => state.go({ view: "timeline", track: track.id }),
  }));
  const actions = [link({ view: "tables", table: "tracks" }, "See all")];
  return (
    bars.length > 1 &&
    rows.some(({ track }) => track.pid !== undefined) &&
    barChart({
      title: "Busiest threads",
      note: "share of the recording",
      actions,
      bars,
      format: showTime,
    })
  );
}

/** @param {Model} model */
export function rankingCharts(model) {
  const names = model.rows("names");
  const ofKind = (/** @type {string | undefined} */ kind) =>
    names.filter((row) => (row.kind ?? "thread") === kind);
  const byNode = model.rows("nodes").length;
  const charts = [
    processChart(model),
    byNode
      ? selfTimeChart(
          model,
          "Where the time went",
          "nodes",
          model.rows("nodes"),
          model.omitted("nodes").weight,
        )
      : selfTimeChart(
          model,
          "Where the time went",
          "names",
          ofKind("thread"),
          model.omitted("names").weight,
        ),
    selfTimeChart(model, "Where device time went", "names", ofKind("device"), 0),
    arrangementRanking(model, "Largest arrangements", "max_size", (node) =>
      state.go({ view: "tables", table: "arrangements", ...selecting({ node }) }),
    ),
  ].filter((chart) => !!chart);
  const filler = charts.length % 2 && threadChart(model);
  if (filler) charts.push(filler);
  if (charts.length % 2) charts.at(-1)?.classList.add("wide");
  return charts;
}

/** @type {(model: Model, title: string, counts: string, loads: Row[], nameOf: (load: Row) => string) => HTMLElement | 0} */
function loadChart(model, title, counts, loads, nameOf) {
  const range = { from: model.start, to: model.end };
  const most = counts === "CPU" ? 4 * STRIPS : STRIPS;
  const shown = loads.length > most ? loads.slice(0, most - 1) : [...loads];
  if (counts === "CPU" || sourceWord(model) !== "source")
    shown.sort((a, b) => sourceOrder(a.source, b.source) || naturalOrder(nameOf(a), nameOf(b)));
  const rest = loads.slice(shown.length);
  /** @type {(name: string, rows: Row[], divisor: number) => import("../../ui/charts.js").Strip} */
  const strip = (name, rows, divisor) => {
    const total = sum(rows, (row) => row.total) / divisor;
    const track = model.tracks.find(
      ({ source, pid, cpu }) =>
        source === rows[0].source && pid === rows[0].pid && cpu === rows[0].cpu,
    );
    return {
      name,
      figure:
        counts === "CPU" && recordingLength(model)
          ? showPercent(total, recordingLength(model))
          : showTime(total),
      sample: (count) =>
        sampleLoad(rows, range.from, range.to, count).map((value) => value / divisor),
      click: () => state.go({ view: "timeline", track: track?.id }),
    };
  };
  const strips = shown.map((load) => strip(nameOf(load), [load], 1));
  if (rest.length)
    strips.push(strip(`Mean of ${showCount(rest.length)} others`, rest, rest.length));
  /** @type {(value: number) => [string, string]} */
  const describe = (value) =>
    counts === "CPU"
      ? ["Busy", showPercent(value, 1)]
      : [`Busy ${counts}`, showNumber(Number(value.toFixed(2)))];
  const note = counts === "CPU" ? "how busy each was" : `busy ${counts}, and busy time in all`;
  return strips.length && stripChart({ title, note, wide: true, strips, range, describe });
}

/** @param {Model} model */
export function loadCharts(model) {
  const place = (/** @type {Row} */ load) => placeName(model, load);
  const cpuName = (/** @type {Row} */ load) =>
    `${model.counts.sources > 1 ? `${load.source.label} / ` : ""}CPU ${load.cpu}`;
  return [
    loadChart(model, "CPU load", "CPU", loadsOf(model, "cpu"), cpuName),
    loadChart(model, "Load over time", "threads", loadsOf(model, "thread"), place),
    loadChart(model, "Device load", "streams", loadsOf(model, "device"), place),
  ];
}

/** With no spans to rank, the counters that moved most. @param {Model} model */
export function counterCharts(model) {
  const moving = model.counts.spans
    ? []
    : model.rows("series").filter((row) => row.track && row.ts && row.max > row.min);
  const movement = (/** @type {Row} */ { min, max, count }) =>
    ((max - min) / Math.max(max, -min)) * Math.log(count) * Math.log(2 + max - min);
  return moving
    .sort((a, b) => movement(b) - movement(a))
    .slice(0, COUNTERS)
    .map((row) =>
      lineChart({
        title: trackName(row.track),
        note:
          row.track.pid === undefined && model.counts.sources === 1
            ? undefined
            : placeName(model, row.track),
        lines: [seriesLine(row, "Value")],
        format: formatForUnit(row.track.unit),
        range: { from: model.start, to: model.end },
        height: 130,
      }),
    );
}
