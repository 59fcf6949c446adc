// A distribution of durations, as a chart.

/** @import { Heading } from "./charts.js" */
/** @import { Pen } from "./surface.js" */
import { largest } from "../model/collections.js";
import { AXIS, chartCard } from "./charts.js";
import { theme } from "./colors.js";
import { showCount, showMoment, showPercent, showTime } from "./format.js";
import { drawBox, drawText } from "./surface.js";

const [TOP, BOTTOM] = [18, 100];

/** The start of a histogram's bin; see formats/html/rows.c. @param {number} quarter */
const binStart = (quarter) => (1 + (quarter % 4) / 4) * 2 ** Math.floor(quarter / 4);

/** Labels the axis at `multiples` of each power of ten, as far as there is room.
 * @type {(pen: Pen, xOf: (time: number) => number, longest: number, multiples: number[], width: number) => void} */
function drawDurations(pen, xOf, longest, multiples, width) {
  for (let power = 1, free = 20; power < longest; power *= 10)
    for (const time of multiples.map((multiple) => multiple * power)) {
      if (xOf(time) < free || xOf(time) > width - 20) continue;
      drawText(pen, showMoment(time, time), xOf(time), BOTTOM + 13, theme.muted, "center");
      free = xOf(time) + 50;
    }
}

/** Durations on a logarithmic axis, from a row with a distribution. @type {(heading: Heading, row: Record<string, any>) => HTMLElement} */
export function histogram(heading, row) {
  /** @type {number[]} */
  const counts = [];
  for (let at = 0, quarter = 0; at < row.sketch.length; at += 2)
    counts[(quarter += row.sketch[at])] = row.sketch[at + 1];
  const used = counts.findIndex(Boolean);
  const margin = Math.max(1, Math.ceil((16 - (counts.length - used)) / 2));
  const [first, end] = [Math.max(0, used - margin), counts.length + margin];
  const peak = largest(counts, (count) => count);
  let step = 1;
  const xOf = (/** @type {number} */ time) => (4 * Math.log2(Math.max(time, 1)) - first) * step;
  return chartCard(heading, BOTTOM + AXIS, {
    draw(pen, width) {
      step = width / (end - first);
      counts.forEach((count, quarter) => {
        const tall = Math.max(2, (count / peak) * (BOTTOM - TOP));
        drawBox(
          pen,
          theme.accent,
          (quarter - first) * step,
          BOTTOM - tall,
          Math.max(1, step - 1),
          tall,
          0.75,
        );
      });
      drawBox(pen, theme.line, 0, BOTTOM, width, 1);
      drawDurations(pen, xOf, binStart(end), end - first > 28 ? [1] : [1, 2, 5], width);
      let free = 0;
      for (const name of ["p50", "p90", "p99"]) {
        const x = xOf(row[name]);
        if (x < free) continue;
        drawBox(pen, theme.text, x, TOP - 4, 1, BOTTOM - TOP + 4, 0.45);
        drawText(pen, name, Math.max(12, Math.min(x, width - 12)), 7, theme.muted, "center");
        free = x + 26;
      }
    },
    target(x) {
      const quarter = first + Math.floor(x / step);
      const count = counts[quarter] ?? 0;
      const title = `${showTime(quarter && binStart(quarter))} to ${showTime(binStart(quarter + 1))}`;
      return {
        tip: {
          title,
          facts: [["Count", `${showCount(count)} (${showPercent(count, row.count)})`]],
        },
      };
    },
  });
}
