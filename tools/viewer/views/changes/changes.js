// What changed between the runs that tl-diff compared: a table, and a differential flame graph.

/** @import { Model, Row, View } from "../../model/types.js" */
/** @import { Choices } from "../../ui/controls.js" */
/** @import { Column } from "../../ui/table.js" */
import { entry } from "../../model/collections.js";
import { changeLegend } from "../../ui/legend.js";
import {
  amountColumn,
  nameColumn,
  percentColumn,
  textColumn,
  timeColumn,
} from "../../ui/columns.js";
import {
  button,
  chosen,
  copyButton,
  matcher,
  searchBox,
  segments,
  spacer,
  toolbar,
} from "../../ui/controls.js";
import { fill, h, whenChanged } from "../../ui/dom.js";
import { counted, showChange, showTime } from "../../ui/format.js";
import { isSubject, selected, selecting, subjectLinks, takeReveal } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { Table } from "../../ui/table.js";
import { callAt } from "../flame/icicle.js";
import { changedPaths, pathIcicle, pathTree } from "./paths.js";

/** @type {Choices} */
const SIDES = [
  ["new", "Widths after"],
  ["base", "Widths before"],
];

/** @type {(title: string, metric: string, optional?: boolean) => Column} */
const ratioColumn = (title, metric, optional) =>
  percentColumn(
    title,
    (row) =>
      row[`base_${metric}`] > 0 && row[`new_${metric}`] !== undefined
        ? 100 * (row[`new_${metric}`] / row[`base_${metric}`] - 1)
        : undefined,
    { format: (value) => showChange(value, (size) => `${size.toFixed(1)}%`), optional, width: 92 },
  );

/** @type {Record<string, string>} */
const VERDICTS = { regression: "worse", improvement: "better" };
const NOTE = textColumn(
  "Note",
  (row) =>
    [row.status, VERDICTS[row.verdict], row.newly_unfinished && "unfinished"]
      .filter(Boolean)
      .join(", ") || undefined,
  { width: 130, help: "Worse or better if the change passed the threshold" },
);

const TIME_COLUMNS = [
  nameColumn("Name"),
  NOTE,
  timeColumn("Change", "change", {
    format: (value) => showChange(value, showTime),
    help: "In self time",
  }),
  ratioColumn("Self", "self"),
  timeColumn("Before", "base_self"),
  timeColumn("After", "new_self"),
  ratioColumn("Total", "total"),
  ratioColumn("Count", "count"),
  ...["p50", "p90", "p99"].map((metric) => ratioColumn(metric, metric, true)),
];

const PEAK_COLUMNS = [
  nameColumn("Name"),
  NOTE,
  textColumn(
    "Peak of",
    (row) => (row.kind === "arrangement" ? "each worker, summed" : "a counter"),
    { width: 190 },
  ),
  ratioColumn("Change", "peak"),
  amountColumn("Before", "base_peak"),
  amountColumn("After", "new_peak"),
];

/** @type {{id: string, title: string, columns: Column[], holds: (row: Row) => boolean}[]} */
const SHEETS = [
  {
    id: "time",
    title: "Time",
    columns: TIME_COLUMNS,
    holds: (row) => row.by !== "path" && row.by !== "peak" && row.kind !== "async",
  },
  {
    id: "async",
    title: "Async spans",
    columns: TIME_COLUMNS,
    holds: (row) => row.kind === "async",
  },
  { id: "peaks", title: "Peak sizes", columns: PEAK_COLUMNS, holds: (row) => row.by === "peak" },
];

/** @param {Row | undefined} comparison */
function method(comparison) {
  if (!comparison) return "";
  const { base, new: after, per_step: perStep } = comparison;
  const runs =
    base.length + after.length > 2
      ? `Medians of ${counted(base.length, "run")} before and ${after.length} after`
      : `${base[0]} before, ${after[0]} after`;
  return `${runs}${perStep ? "; sums are per step" : ""}`;
}

/** @type {(model: Model, sheet: typeof SHEETS[0]) => {rows: Row[], table: Table}} */
function openSheet(model, { title, columns, holds }) {
  const rows = model.rows("changes").filter(holds);
  const table = new Table(
    {
      label: `Changes: ${title}`,
      columns,
      sortKey: "order",
      isSelected: (row) => isSubject(selected(model), row),
      onSelect: (row) => state.go(selecting(row)),
    },
    rows,
  );
  return { rows, table };
}

/** Some controls are for tables, and some for the flame graph.
 * @type {(forms: Choices, csv: () => string, saveImage: () => void) => {element: HTMLElement, showFor: (isTable: boolean) => void}} */
function makeToolbar(forms, csv, saveImage) {
  const [filter, copy] = [searchBox("changed", "Filter"), copyButton("Copy as CSV", csv)];
  const [sides, save] = [segments("side", "Widths", SIDES), button("Save image", saveImage)];
  const tabs = segments("changes", "Changes in", forms, { order: undefined });
  return {
    element: toolbar(tabs, filter, sides, spacer(), copy, save),
    showFor(isTable) {
      filter.hidden = copy.hidden = !isTable;
      sides.hidden = save.hidden = isTable;
    },
  };
}

/** @param {Model} model */
function turnToSelection(model) {
  const subject = selected(model);
  const rows = model.rows("changes").filter((row) => isSubject(subject, row));
  const holder = SHEETS.find(({ holds }) => rows.some(holds));
  if (holder) state.set({ changes: holder.id, changed: undefined });
}

/** @type {View["mount"]} */
function mount(root, model) {
  const paths = changedPaths(model);
  const sheets = SHEETS.filter(({ holds }) => model.rows("changes").some(holds));
  /** @type {Choices} */
  const forms = sheets.map(({ id, title }) => [id, title]);
  if (paths.length) forms.push(["flame", "Flame graph"]);
  const { icicle, peak } = pathIcicle(paths);
  /** @type {Map<unknown, ReturnType<typeof openSheet>>} */
  const opened = new Map();
  /** @type {Map<string, import("../../model/stacks.js").Call>} */
  const trees = new Map();
  /** @type {ReturnType<typeof openSheet> | undefined} */
  let open;
  const csv = () => open?.table.csv() ?? "";
  const bar = makeToolbar(forms, csv, () => icicle.surface.save());
  const [body, status] = [h("div.split"), h("div.status")];
  root.append(bar.element, body, status);

  const showForm = whenChanged(() => {
    bar.showFor(!!open);
    fill(body, open?.table.element ?? icicle.element);
  });
  const showRows = whenChanged(() => {
    const matches = matcher("changed");
    open?.table.update(open.rows.filter((row) => matches(row.name)));
  });
  return () => {
    const [subject, revealing] = [selected(model), takeReveal()];
    if (revealing) turnToSelection(model);
    const sheet = sheets.find(({ id }) => id === chosen("changes", forms));
    open = sheet && entry(opened, sheet, () => openSheet(model, sheet));
    showForm(open);
    showRows(open, state.get("changed"));
    open?.table.update();
    if (revealing) open?.table.reveal();
    fill(
      status,
      open ? [] : changeLegend("Self time", peak, showTime),
      h("span.note", method(model.rows("comparisons")[0])),
      spacer(),
      subject && subjectLinks(model, subject),
    );
    const side = chosen("side", SIDES);
    const tree = () => entry(trees, side, () => pathTree(paths, side));
    if (!open) icicle.show(callAt(tree(), "paths"));
  };
}

/** @type {View} */
export const changesView = {
  id: "changes",
  title: "Changes",
  hasData: (model) => model.rows("changes").length > 0,
  shows: (model, subject) =>
    model.rows("changes").some((row) => row.by !== "path" && isSubject(subject, row)),
  keys: [["↑ ↓", "Select a row"]],
  mount,
};
