// Columns that several tables share.

/** @import { Row } from "../model/types.js" */
/** @import { Column } from "./table.js" */
import { spanName } from "../model/names.js";
import { nameColor } from "./colors.js";
import { h, swatch } from "./dom.js";
import { formatForUnit, showCount, showNumber, showTime } from "./format.js";

/** @typedef {(title: string, field: string | Column["value"], more?: Partial<Column>) => Column} ColumnMaker */

/** @type {ColumnMaker} */
export const textColumn = (title, field, more) => ({
  title,
  value: typeof field === "string" ? (row) => row[field] : field,
  ...more,
});
/** @type {ColumnMaker} */
export const timeColumn = (title, field, more) =>
  textColumn(title, field, { format: showTime, unit: "ns", ...more });
/** @type {ColumnMaker} */
export const countColumn = (title, field, more) =>
  textColumn(title, field, { format: showCount, ...more });
/** Of values from 0 to 100. @type {ColumnMaker} */
export const percentColumn = (title, field, more) =>
  textColumn(title, field, { format: (value) => `${value.toFixed(1)}%`, unit: "%", ...more });

/** In each row's own unit, or its track's. @type {(title: string, field: string) => Column} */
export const amountColumn = (title, field) =>
  textColumn(title, field, {
    format: showNumber,
    width: 130,
    render: (row) => [
      row[field] !== undefined && formatForUnit((row.track ?? row).unit)(row[field]),
    ],
  });

/** A span's name or a node's path, with its colour and whatever sets it apart. @type {(title: string) => Column} */
export const nameColumn = (title) => ({
  title,
  value: (row) => row.node?.path ?? row.name,
  render: (/** @type {Row} */ row) => [
    swatch(nameColor(row.node?.name ?? row.name ?? "")),
    row.node ? row.node.name : spanName(row.name),
    row.node?.parent && h("span.note.after", row.node.parent.path),
    ...[row.kind !== "thread" && row.kind, row.activity].map((tag) => tag && h("span.tag", tag)),
  ],
});

export const SELF_HELP = "Time in it and not in anything nested within it";
export const TOTAL_HELP = "Time in it and all that is nested within it; recursion counts once";
