// A table that sorts, copies as CSV, and builds only the rows in sight.

/** @import { Row } from "../model/types.js" */
/** @import { Child } from "./dom.js" */
import { clamp, largest, naturalOrder } from "../model/collections.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { state } from "./state.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => any} value text, a number, or undefined
 * @property {(value: number) => string} [format] makes it a column of numbers
 * @property {string} [unit] of the raw numbers, for CSV
 * @property {(row: Row) => Child[]} [render] in place of the text
 * @property {string} [help]
 * @property {number} [width] in pixels; text columns without one share the rest
 * @property {boolean} [optional] hidden if the table is narrow
 * @property {boolean} [bar] shades each cell by its size
 */

/**
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column[]} columns those with no values are left out
 * @property {string} sortKey where the state keeps the order
 * @property {string} [sortBy] the title of the default column; otherwise rows stay as given
 * @property {(row: Row) => boolean} [isAside] such rows come last in any order of numbers
 * @property {(row: Row) => boolean} [isSelected]
 * @property {(row: Row) => void} [onSelect]
 */

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;
const NUMBER_WIDTH = 84;
const LEAST_TEXT_WIDTH = 160;

/** A cell that a spreadsheet would take for a formula is made text. @param {unknown} value */
function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export class Table {
  /** @type {Row[]} in the order shown */
  rows = [];
  /** @type {Row[]} */
  #given = [];
  #order = "";
  #head = h("tr");
  #body = h("tbody");
  /** @type {number[]} */
  #peaks = [];

  /**
   * @param {TableOptions} options
   * @param {Row[]} rows
   */
  constructor(options, rows) {
    this.options = options;
    this.columns = options.columns.filter(
      ({ value }, i) => !i || rows.some((row) => value(row) !== undefined),
    );
    const minWidth = this.columns
      .filter((column) => !column.optional)
      .reduce((total, column) => total + (this.#widthOf(column) ?? LEAST_TEXT_WIDTH), 0);
    const table = h(
      "table",
      { "aria-label": options.label, style: { minWidth: `${minWidth}px` } },
      h("thead", this.#head),
      this.#body,
    );
    this.element = h("div.table", { tabIndex: 0 }, table);
    this.element.onscroll = () => this.#drawRows();
    this.element.onkeydown = (event) => this.#moveSelection(event);
    new ResizeObserver(() => this.#drawRows()).observe(this.element);
    this.update(rows);
  }

  /** Call when the state has changed, with rows if they have. */
  update(rows = this.#given) {
    const order = state.get(this.options.sortKey);
    if (rows !== this.#given || order !== this.#order || !this.#head.firstChild) {
      if (rows !== this.#given) this.element.scrollTop = 0;
      this.#given = rows;
      this.#order = order;
      this.#sort();
    }
    this.#drawRows();
  }

  /** Scrolls the selected row into sight. */
  reveal() {
    const top = this.#selectedPlace() * ROW_HEIGHT;
    if (top >= 0)
      this.element.scrollTop = clamp(
        this.element.scrollTop,
        top + 3 * ROW_HEIGHT - this.element.clientHeight,
        top,
      );
  }

  csv() {
    const titles = this.columns.map(({ title, unit }) => (unit ? `${title} (${unit})` : title));
    const cells = this.rows.map((row) => this.columns.map(({ value }) => value(row)));
    return [titles, ...cells].map((line) => `${line.map(csvCell).join(",")}\n`).join("");
  }

  /** @param {Column} column */
  #widthOf({ width, format, title }) {
    return width ?? (format && Math.max(NUMBER_WIDTH, title.length * 7 + 36));
  }

  #selectedPlace() {
    return this.options.isSelected ? this.rows.findIndex(this.options.isSelected) : -1;
  }

  #sort() {
    const { sortKey, sortBy, isAside } = this.options;
    const titled = (/** @type {string | undefined} */ title) =>
      this.columns.find((column) => column.title === title);
    const asked = titled(this.#order.replace(/^-/, ""));
    const sorted = asked ?? titled(sortBy);
    const reversed = !!asked && this.#order.startsWith("-");
    const keyed = this.#given.map((row) => ({
      row,
      key: sorted?.value(row),
      aside: Number(!!sorted?.format && !!isAside?.(row)),
    }));
    /** @type {(a: any, b: any) => number} */
    const compare = sorted?.format ? (a, b) => b - a : (a, b) => naturalOrder(a, b);
    if (sorted)
      keyed.sort(
        (a, b) =>
          a.aside - b.aside ||
          Number(a.key === undefined) - Number(b.key === undefined) ||
          compare(a.key, b.key) * (reversed ? -1 : 1),
      );
    this.rows = keyed.map(({ row }) => row);
    this.#peaks = this.columns.map(({ bar, value }) =>
      bar ? largest(this.rows, (row) => (isAside?.(row) ? 0 : value(row))) : 0,
    );

    const focused = [...this.#head.children].findIndex((cell) =>
      cell.contains(document.activeElement),
    );
    fill(
      this.#head,
      this.columns.map((column) => {
        const width = this.#widthOf(column);
        const direction = !!column.format === reversed ? "ascending" : "descending";
        const resort = () => {
          state.set({
            [sortKey]: column === sorted && !reversed ? `-${column.title}` : column.title,
          });
          this.update();
        };
        const properties = {
          title: column.help,
          className: column.optional ? "optional" : undefined,
          style: { width: width && `${width}px` },
          "aria-sort": column === sorted ? direction : undefined,
        };
        return h(column.format ? "th.number" : "th", properties, button(column.title, resort));
      }),
    );
    this.#head.children[focused]?.querySelector("button")?.focus();
  }

  /** @param {Row} row */
  #drawRow(row) {
    const { isAside, isSelected, onSelect } = this.options;
    const cells = this.columns.map(({ value, format, render, optional }, i) => {
      const raw = value(row);
      if (!format) return h("td", { title: raw }, render ? render(row) : String(raw ?? ""));
      const cell = h(
        optional ? "td.number.optional" : "td.number",
        render ? render(row) : raw === undefined ? "" : format(raw),
      );
      if (this.#peaks[i] && raw > 0 && !isAside?.(row))
        cell.style.backgroundSize = `${(100 * raw) / this.#peaks[i]}% 64%`;
      return cell;
    });
    const className = [isAside?.(row) && "aside", onSelect && "selectable"]
      .filter(Boolean)
      .join(" ");
    return h(
      "tr",
      { className, "aria-selected": isSelected?.(row), onclick: () => onSelect?.(row) },
      cells,
    );
  }

  #drawRows() {
    const first = clamp(
      Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS,
      0,
      this.rows.length,
    );
    const last = Math.min(
      this.rows.length,
      first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS,
    );
    const gap = (/** @type {number} */ rows) =>
      rows && h("tr.gap", { "aria-hidden": true, style: { height: `${rows * ROW_HEIGHT}px` } });
    const nothing =
      !this.rows.length &&
      h("tr", h("td.note", { colSpan: this.columns.length }, "Nothing matches."));
    fill(
      this.#body,
      gap(first),
      this.rows.slice(first, last).map((row) => this.#drawRow(row)),
      gap(this.rows.length - last),
      nothing,
    );
  }

  /** @param {KeyboardEvent} event */
  #moveSelection(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !this.options.onSelect || !this.rows.length) return;
    event.preventDefault();
    this.options.onSelect(this.rows[clamp(this.#selectedPlace() + step, 0, this.rows.length - 1)]);
    this.reveal();
  }
}
