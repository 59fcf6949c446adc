// Where each rank's time goes, step by step, on the host and on its devices.

/** @import { Model, Row } from "../../model/types.js" */
/** @import { Choice } from "./parts.js" */
import { groupBy, largest, sum } from "../../model/collections.js";
import { sourceOrder } from "../../model/names.js";
import { chartCard, drawLegend } from "../../ui/charts.js";
import { theme } from "../../ui/colors.js";
import { showPercent, showTime } from "../../ui/format.js";
import { drawBox, drawText, fitText } from "../../ui/surface.js";
import {
  BACKWARD,
  COLLECTIVE,
  FORWARD,
  MESSAGE,
  OVERLAPPED,
  isLabelled,
  rowHeight,
} from "./parts.js";

/** @typedef {{name: string, color: string, of: (row: Row) => number}} Part */

const [LEFT, TOP] = [124, 40];

/** A row for each rank and a column for each step, all on one scale.
 * @type {(title: string, rows: Row[][], parts: Part[], more: (row: Row) => [string, string][]) => HTMLElement} */
function stepBars(title, rows, parts, more) {
  const cells = rows.map((row) => new Map(row.map((cell) => [cell.step, cell])));
  const steps = [...new Set(rows.flat().map((cell) => cell.step))].sort((a, b) => a - b);
  const totalOf = (/** @type {Row} */ cell) => sum(parts, (part) => part.of(cell));
  const peak = largest(rows.flat(), totalOf) || 1;
  const used = parts.filter((part) => rows.some((row) => row.some((cell) => part.of(cell) > 0)));
  const height = rowHeight(rows.length, 22, 4);
  let column = 1;
  return chartCard(
    { title, note: `the longest is ${showTime(peak)}`, wide: true },
    TOP + rows.length * height + 4,
    {
      draw(pen, width) {
        column = (width - LEFT) / steps.length;
        drawLegend(pen, used, LEFT, 8, width + 50);
        steps.forEach((step, i) => {
          if (step !== undefined && i % Math.ceil(70 / column) === 0)
            drawText(pen, `Step ${step}`, LEFT + i * column, TOP - 10, theme.muted);
        });
        rows.forEach(([{ source }], row) => {
          const y = TOP + row * height;
          if (isLabelled(row, height))
            drawText(pen, fitText(pen, source.label, LEFT - 8), 0, y + height * 0.4, theme.text);
          steps.forEach((step, i) => {
            const cell = cells[row].get(step);
            let x = LEFT + i * column;
            for (const part of cell ? used : []) {
              const length = (part.of(cell ?? {}) / peak) * (column - Math.min(10, column / 8));
              drawBox(pen, part.color, x, y, length, Math.round(height * 0.75));
              x += length;
            }
          });
        });
      },
      target(x, y) {
        const place = Math.floor((x - LEFT) / column);
        const cell = place >= 0 && cells[Math.floor((y - TOP) / height)]?.get(steps[place]);
        if (!cell) return undefined;
        /** @type {[string, string][]} */
        const facts = used.map(({ name, of }) => [
          name,
          `${showTime(of(cell))} (${showPercent(of(cell), totalOf(cell))})`,
        ]);
        const step = cell.step === undefined ? "" : `, step ${cell.step}`;
        return { tip: { title: `${cell.source.label}${step}`, facts: [...facts, ...more(cell)] } };
      },
    },
  );
}

/** @type {(row: Row) => number} */
const inPasses = ({ forward, backward, overlapped = 0 }) => forward + backward + overlapped;

/** Host passes overlap a device's waits, so there they get only what the waits leave.
 * @type {(row: Row, time?: number) => number} */
const fitted = (row, time = 0) =>
  time && time * Math.min(1, Math.max(row.dur - row.wait, 0) / inPasses(row));

/** @type {(choice: Choice) => HTMLElement} */
export const timeBars = ({ sources, stats }) =>
  stepBars(
    "Time by rank and step",
    sources.map((source) => stats.get(source) ?? []),
    [
      { name: "Forward", color: FORWARD, of: (row) => fitted(row, row.forward) },
      { name: "Backward", color: BACKWARD, of: (row) => fitted(row, row.backward) },
      { name: "Both at once", color: OVERLAPPED, of: (row) => fitted(row, row.overlapped) },
      { name: "Waiting for messages", color: MESSAGE, of: (row) => row.p2p_wait ?? 0 },
      {
        name: "Waiting in collectives",
        color: COLLECTIVE,
        of: (row) => row.wait - (row.p2p_wait ?? 0),
      },
      {
        name: "Other",
        color: theme.idle,
        of: (row) => Math.max(0, row.dur - row.wait - inPasses(row)),
      },
    ],
    (row) => [
      ["Bubble", row.bubble && `${showTime(row.bubble)} (${showPercent(row.bubble, row.dur)})`],
    ],
  );

/** @type {(model: Model, choice: Choice) => HTMLElement | 0} */
export function deviceBars(model, { sources, inStep }) {
  const all = model.rows("devices");
  const hasSteps = all.some((row) => row.step !== undefined);
  const bySource = groupBy(
    all.filter((row) => !hasSteps || (row.step !== undefined && inStep(row))),
    (row) => row.source,
  );
  const shown = sources.length ? sources : [...bySource.keys()].sort(sourceOrder);
  const rows = shown.map((source) => bySource.get(source) ?? []).filter((row) => row.length);
  return (
    rows.length &&
    stepBars(
      "Device time by rank and step",
      rows,
      [
        { name: "Compute", color: FORWARD, of: (row) => row.compute - row.overlap },
        { name: "Overlapped", color: BACKWARD, of: (row) => row.overlap },
        { name: "Communication", color: COLLECTIVE, of: (row) => row.comm - row.overlap },
        { name: "Copies", color: "#e8d585", of: (row) => row.non_compute - row.comm + row.overlap },
        { name: "Idle for the host", color: MESSAGE, of: (row) => row.idle_host ?? 0 },
        { name: "Other idle", color: theme.idle, of: (row) => row.idle - (row.idle_host ?? 0) },
      ],
      (row) => [["Mean launch delay", row.launches && showTime(row.launch_delay / row.launches)]],
    )
  );
}
