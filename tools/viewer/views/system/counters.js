// Charts of a machine's counters, and what their names and lines have in common.

/** @import { Row } from "../../model/types.js" */
/** @import { Line } from "../../ui/charts.js" */
import { groupBy } from "../../model/collections.js";
import { processName } from "../../model/names.js";
import { lineChart } from "../../ui/charts.js";
import { h } from "../../ui/dom.js";
import { seriesLine } from "../../ui/evidence.js";
import { capitalized, counted, formatForUnit, showCount } from "../../ui/format.js";

/** @typedef {{from: number, to: number}} TimeRange */

export const MOST_LINES = 8;
const MOST_CHARTS = 16;

/** @type {Record<string, string>} */
const WORDS = { jvm: "JVM", gc: "GC", os: "OS", s: "second", arch: "architecture" };

/** "jvm_max" is "JVM max". @param {string} key */
export function readable(key = "") {
  if (!/^[a-z0-9_]+$/.test(key)) return key;
  const words = key.split("_").map((word) => (Object.hasOwn(WORDS, word) ? WORDS[word] : word));
  return capitalized(words.join(" "));
}

/** The highest that fit a chart, each named with its process if there are several.
 * @type {(rows: Row[], nameOf: (row: Row) => string) => {rows: Row[], lines: Line[], note?: string}} */
export function chooseLines(all, nameOf) {
  const highest = new Set([...all].sort((a, b) => b.max - a.max).slice(0, MOST_LINES));
  const several = all.some((row) => row.track.pid !== all[0].track.pid);
  const rows = several ? [...highest] : all.filter((row) => highest.has(row));
  const lines = rows.map((row) => {
    const parts = [several && processName(row.track), nameOf(row)].filter(Boolean);
    return seriesLine(row, parts.join(" · ") || readable(row.track.name));
  });
  const note =
    all.length > rows.length ? `the highest ${rows.length} of ${showCount(all.length)}` : undefined;
  return { rows, lines, note };
}

/** Counters called "figure: part" share a chart. @param {Row} row */
const nameParts = ({ track }) => (track.name ?? "").split(/: (.*)/s);

/** Those that change come first. @type {(rows: Row[], range: TimeRange) => HTMLElement[]} */
export function counterCards(rows, range) {
  const groups = [...groupBy(rows, (row) => `${nameParts(row)[0]}\n${row.track.unit}`).values()];
  const isLevel = (/** @type {Row[]} */ group) => Number(group.every((row) => row.min === row.max));
  groups.sort((a, b) => isLevel(a) - isLevel(b));
  const charts = groups.slice(0, MOST_CHARTS).map((group) => {
    const changing = group.filter((row) => row.min !== row.max);
    const isCrowded = group.length > MOST_LINES && changing.length;
    const chosen = chooseLines(isCrowded ? changing : group, (row) => nameParts(row)[1]);
    const [title, part] = nameParts(chosen.rows[0]);
    const notes = [isCrowded && "those that change", chosen.note, chosen.rows.length === 1 && part];
    const note = notes.filter(Boolean).join("; ");
    return lineChart({
      title: readable(title),
      note,
      lines: chosen.lines,
      format: formatForUnit(group[0].track.unit),
      range,
    });
  });
  const rest = groups.length - charts.length;
  return rest
    ? [...charts, h("p.note.wide", `${counted(rest, "more counter")} in Tables.`)]
    : charts;
}
