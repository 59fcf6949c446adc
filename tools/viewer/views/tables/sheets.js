// The tables of the Tables view.

/** @import { Model, Row, Subject } from "../../model/types.js" */
/** @import { Column } from "../../ui/table.js" */
import { recordingLength } from "../../model/loads.js";
import { placeName, scheduledName, trackName } from "../../model/names.js";
import {
  SELF_HELP,
  TOTAL_HELP,
  amountColumn,
  countColumn,
  nameColumn,
  percentColumn,
  textColumn,
  timeColumn,
} from "../../ui/columns.js";
import { showValue } from "../../ui/format.js";

/**
 * @typedef {object} Sheet
 * @property {string} id the table of the page's data that it shows
 * @property {string} title
 * @property {string} sortBy
 * @property {(model: Model) => Column[]} columns the first names the row
 * @property {(model: Model) => Row[]} [rows] if not all of them as they are
 * @property {(row: Row) => Subject} [subject] makes selecting a row select this everywhere
 */

const SPAN_FIGURES = [
  countColumn("Count", "count"),
  timeColumn("Self", "self", { bar: true, width: 110, help: SELF_HELP }),
  timeColumn("Total", "inclusive", { help: TOTAL_HELP }),
  timeColumn("Mean", "mean", { optional: true }),
  timeColumn("p50", "p50", { optional: true, help: "Half are no longer than this" }),
  timeColumn("p99", "p99", { optional: true, help: "99 in 100 are no longer than this" }),
  timeColumn("Max", "max"),
];

/** @type {(model: Model, time: number) => number | undefined} */
const shareOfRecording = (model, time) =>
  recordingLength(model) ? (100 * time) / recordingLength(model) : undefined;

/** @type {Sheet[]} */
export const SHEETS = [
  {
    id: "groupings",
    title: "Groups",
    sortBy: "Self",
    columns: () => [
      textColumn("Group", (row) =>
        row.by
          .slice(1)
          .map((/** @type {unknown} */ key) => (key === null ? "(none)" : showValue(key)))
          .join(" · "),
      ),
      textColumn("By", (row) => row.by[0], { width: 160 }),
      ...SPAN_FIGURES,
    ],
  },
  {
    id: "nodes",
    title: "Operators",
    sortBy: "Self",
    subject: ({ node }) => ({ node, name: node.name }),
    columns: () => [
      nameColumn("Operator"),
      ...SPAN_FIGURES,
      textColumn("Skew", "skew", {
        format: (skew) => `${skew.toFixed(2)}×`,
        help: "The slowest source's self time over the mean of all",
      }),
    ],
  },
  {
    id: "names",
    title: "Spans",
    sortBy: "Self",
    subject: ({ name }) => ({ name }),
    columns: () => [nameColumn("Name"), ...SPAN_FIGURES],
  },
  {
    id: "arrangements",
    title: "Arrangements",
    sortBy: "Summed peak",
    rows: (model) => model.rows("arrangements").filter((row) => !row.source),
    subject: ({ node }) => ({ node, name: node.name }),
    columns: () => [
      nameColumn("Arrangement"),
      countColumn("Summed peak", "max_size", {
        bar: true,
        width: 120,
        help: "Each worker's most records, added up. The most held at once may be less.",
      }),
      countColumn("Worker peak", "source_max", { help: "The most records on any one worker" }),
      countColumn("Mean size", "mean_size"),
      countColumn("Final size", "final_size"),
      countColumn("Batches", "batches"),
      countColumn("Merges", "merges"),
      timeColumn("Lifespan", "lifespan"),
    ],
  },
  {
    id: "workers",
    title: "Workers",
    sortBy: "Busy",
    columns: () => [
      textColumn("Worker", (row) => row.source?.label),
      timeColumn("Busy", "busy", { bar: true, width: 130 }),
      timeColumn("Parked", "parked"),
      timeColumn("Runtime", "runtime"),
      countColumn("Operators", "operators"),
      countColumn("Events", "events"),
    ],
  },
  {
    id: "processes",
    title: "Processes",
    sortBy: "CPU time",
    columns: (model) => [
      textColumn("Process", (row) => scheduledName(model, row)),
      timeColumn("CPU time", "total", { bar: true, width: 130 }),
      percentColumn("Of one CPU", (row) => shareOfRecording(model, row.total)),
      countColumn("Turns", "count", { help: "How often one of its threads was put on a CPU" }),
      timeColumn("Mean turn", "mean"),
      timeColumn("Longest turn", "max"),
    ],
  },
  {
    id: "threads",
    title: "Thread states",
    sortBy: "Running",
    columns: (model) => [
      textColumn("Thread", (row) => trackName({ ...row, id: "", label: "", source: row.source })),
      textColumn("Process", (row) => (row.pid === undefined ? "" : placeName(model, row))),
      timeColumn("Running", "running", { bar: true, width: 110 }),
      timeColumn("Runnable", "runnable", { help: "Ready to run, and waiting for a CPU" }),
      timeColumn("Sleeping", "sleeping", { optional: true }),
      timeColumn("Blocked", "blocked", { help: "In uninterruptible sleep, usually for I/O" }),
      timeColumn("Wake-up p50", (row) => row.wakeup?.p50, {
        optional: true,
        help: "From being woken to running",
      }),
      timeColumn("Wake-up p99", (row) => row.wakeup?.p99),
    ],
  },
  {
    id: "tracks",
    title: "Tracks",
    sortBy: "Busy",
    rows: (model) =>
      model
        .rows("tracks")
        .map((row) => ({ ...row, activity: row.track.kind === "async" ? "async" : undefined })),
    columns: (model) => [
      textColumn("Track", (row) => row.track.label),
      textColumn("Kind", (row) => row.track.kind, { width: 80 }),
      countColumn("Spans", "count"),
      timeColumn("Busy", "busy", { bar: true, width: 110, help: "Time covered by work" }),
      percentColumn("Share", (row) => shareOfRecording(model, row.busy), {
        help: "Of the whole recording",
      }),
      timeColumn("Waiting", (row) => row.idle || undefined),
      timeColumn("Longest", "max"),
    ],
  },
  {
    id: "series",
    title: "Counters",
    sortBy: "Samples",
    rows: (model) => model.rows("series").filter((row) => row.track),
    columns: () => [
      textColumn("Counter", (row) => row.track.label),
      countColumn("Samples", "count"),
      amountColumn("Min", "min"),
      amountColumn("Max", "max"),
      amountColumn("Last", "last"),
    ],
  },
  {
    id: "flow_stats",
    title: "Flows",
    sortBy: "Count",
    columns: (model) => [
      textColumn("Flow", ({ edge, name, cat }) =>
        edge ? `${edge.from?.path} → ${edge.to?.name}` : (name ?? cat ?? ""),
      ),
      ...["From", "To"].map((title) =>
        textColumn(
          title,
          (row) =>
            model.counts.sources > 1 ? row[`${title.toLowerCase()}_source`]?.label : undefined,
          { width: 110 },
        ),
      ),
      countColumn("Count", "count", { bar: true }),
      countColumn("Items", "records", { help: "Records, or batches if the data is arranged" }),
      countColumn("Bytes", "bytes"),
      countColumn("Unpaired", "unpaired", { help: "Ends whose other end was not found" }),
      timeColumn("Latency p50", "p50"),
      timeColumn("p99", "p99"),
      timeColumn("Max", "max"),
    ],
  },
];
