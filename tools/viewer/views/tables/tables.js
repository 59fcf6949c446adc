// Every statistic as a table, with the selected row in detail beside it.

/** @import { Model, Row, View } from "../../model/types.js" */
/** @import { Choices } from "../../ui/controls.js" */
/** @import { Sheet } from "./sheets.js" */
import { entry, groupBy } from "../../model/collections.js";
import { spanName } from "../../model/names.js";
import { barChart, lineChart } from "../../ui/charts.js";
import { theme } from "../../ui/colors.js";
import {
  chosen,
  copyButton,
  link,
  matcher,
  picker,
  searchBox,
  segments,
  spacer,
  toolbar,
} from "../../ui/controls.js";
import { fill, h, whenChanged } from "../../ui/dom.js";
import {
  arrangementCharts,
  distribution,
  nameSpread,
  nodeSpread,
  seriesLine,
  sideHeader,
} from "../../ui/evidence.js";
import { capitalized, counted, formatForUnit, showCount, showTime } from "../../ui/format.js";
import { isSubject, selected, selecting, subjectLinks, takeReveal } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { Table } from "../../ui/table.js";
import { SHEETS } from "./sheets.js";

const FRESH_SHEET = { sort: undefined, filter: undefined, row: undefined, kind: undefined };

/** @type {(model: Model, sheet: Sheet) => Row[]} */
const rowsOf = (model, sheet) => sheet.rows?.(model) ?? model.rows(sheet.id);

/** @param {Row} row of thread_stat */
function stateChart(row) {
  const bars = ["running", "runnable", "sleeping", "blocked"].map((key) => ({
    name: capitalized(key),
    values: [row[key] ?? 0],
  }));
  return barChart({ title: "Time in each state", bars, format: showTime });
}

/** @type {(model: Model, sheet: Sheet, row: Row, title: string) => import("../../ui/dom.js").Child[]} */
function rowDetails(model, sheet, row, title) {
  const range = { from: model.start, to: model.end };
  return [
    sideHeader(title, () => state.go({ ...(sheet.subject && selecting()), row: undefined })),
    sheet.subject && h("p", subjectLinks(model, sheet.subject(row))),
    row.track && h("p", link({ view: "timeline", track: row.track.id }, "Timeline")),
    ...(row.total === undefined
      ? []
      : distribution(row, sheet.id === "flow_stats" ? "Latencies" : undefined)),
    sheet.id === "nodes" ? nodeSpread(model, row.node) : nameSpread(model, row),
    ...(sheet.id === "arrangements" ? arrangementCharts(model, row.node) : []),
    row.ts &&
      lineChart({
        title: "Over time",
        lines: [seriesLine(row, "Value")],
        format: formatForUnit(row.track.unit),
        range,
      }),
    row.wakeup && stateChart(row),
    ...(row.wakeup?.count
      ? [h("h2", "Wake-ups"), ...distribution(row.wakeup, "Wake-up latency")]
      : []),
  ];
}

/** One sheet's table, and its selection. @type {(model: Model, sheet: Sheet) => {table: Table, rows: Row[], textOf: (row: Row) => string, current: () => Row | undefined}} */
function openSheet(model, sheet) {
  const rows = rowsOf(model, sheet);
  const columns = sheet.columns(model);
  const texts = columns.filter((column) => !column.format);
  const textOf = (/** @type {Row} */ row) =>
    texts.map((column) => column.value(row) ?? "").join(" ");
  // A name may have a row for each kind of track, which `row` tells apart.
  const keyOf = (/** @type {Row} */ row) =>
    sheet.subject ? row.kind : (row.track?.id ?? textOf(row));
  /** @type {Row | undefined} */
  let found;
  const find = whenChanged(() => {
    const subject = selected(model);
    const candidates = sheet.subject ? rows.filter((row) => isSubject(subject, row)) : rows;
    found =
      candidates.find((row) => keyOf(row) === state.get("row")) ?? (sheet.subject && candidates[0]);
  });
  const current = () => (find(state.get("row"), state.get("name"), state.get("node")), found);
  const table = new Table(
    {
      label: sheet.title,
      columns,
      sortKey: "sort",
      sortBy: sheet.sortBy,
      isAside: (row) => !!row.activity || (row.kind === "async" && !state.get("kind")),
      isSelected: (row) => row === current(),
      onSelect: (row) =>
        state.go({ ...(sheet.subject && selecting(sheet.subject(row))), row: keyOf(row) }),
    },
    rows,
  );
  return { table, rows, textOf, current };
}

/** @type {(model: Model) => Choices} */
function kindChoices(model) {
  const kinds = [...groupBy(model.rows("names"), (row) => row.kind ?? "").keys()].filter(Boolean);
  /** @type {Choices} */
  const choices = kinds.sort().map((kind) => [kind, `${capitalized(kind)} tracks`]);
  return [["", "All tracks"], ...choices];
}

/** @type {(shown: number, all: number, omitted: number) => string} */
function rowCount(shown, all, omitted) {
  const part = shown < all ? `${showCount(shown)} of ` : "";
  const rest = omitted ? `; ${showCount(omitted)} smaller ones are not in this page` : "";
  return `${part}${counted(all, "row")}${rest}`;
}

/** @type {(model: Model, sheets: Sheet[]) => void} */
function turnToSelection(model, sheets) {
  const subject = selected(model);
  const holder = sheets.find(
    (sheet) => sheet.subject && rowsOf(model, sheet).some((row) => isSubject(subject, row)),
  );
  if (holder) state.set({ table: holder.id, filter: undefined, kind: undefined });
}

/** @type {View["mount"]} */
function mount(root, model) {
  const sheets = SHEETS.filter((sheet) => rowsOf(model, sheet).length);
  /** @type {Choices} */
  const titles = sheets.map(({ id, title }) => [id, title]);
  const kinds = kindChoices(model);
  const kindPicker = picker("kind", "Kind of track", kinds);
  /** @type {Map<Sheet, ReturnType<typeof openSheet>>} */
  const opened = new Map();
  let sheet = sheets[0];
  const open = () => entry(opened, sheet, () => openSheet(model, sheet));
  const count = h("span.note");
  const side = h("aside.side");
  const body = h("div.split");
  root.append(
    toolbar(
      segments("table", "Table", titles, FRESH_SHEET),
      searchBox("filter", "Filter"),
      kindPicker,
      count,
      spacer(),
      copyButton("Copy as CSV", () => open().table.csv()),
    ),
    body,
  );

  const showSheet = whenChanged(() => fill(body, open().table.element, side));
  const showRows = whenChanged(() => {
    const { table, rows, textOf } = open();
    const [matches, kind] = [matcher("filter"), sheet.id === "names" && state.get("kind")];
    const shown = rows.filter((row) => (!kind || row.kind === kind) && matches(textOf(row)));
    kindPicker.hidden = sheet.id !== "names" || kinds.length <= 2;
    count.textContent = rowCount(shown.length, rows.length, model.omitted(sheet.id).count);
    table.update(shown);
  });
  const showDetails = whenChanged(() => {
    const row = open().current();
    side.hidden = !row;
    fill(
      side,
      row ? rowDetails(model, sheet, row, spanName(open().table.columns[0].value(row))) : [],
    );
    open().table.reveal();
  });
  return () => {
    const revealing = takeReveal();
    if (revealing) turnToSelection(model, sheets);
    sheet = sheets.find(({ id }) => id === chosen("table", titles)) ?? sheet;
    showSheet(sheet);
    showRows(sheet, state.get("filter"), state.get("kind"));
    open().table.update();
    showDetails(open().current(), theme.dark);
    if (revealing) open().table.reveal();
  };
}

/** @type {View} */
export const tablesView = {
  id: "tables",
  title: "Tables",
  hasData: (model) => SHEETS.some((sheet) => model.rows(sheet.id).length),
  shows: (model, subject) =>
    model.rows(subject.node ? "nodes" : "names").some((row) => isSubject(subject, row)),
  keys: [["↑ ↓", "Select a row"]],
  mount,
};
