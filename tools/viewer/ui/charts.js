// Charts, each in a card with a button that saves it as an image.

/** @import { Child, Fact } from "./dom.js" */
/** @import { Format } from "./format.js" */
/** @import { Painter, Pen } from "./surface.js" */
import { firstAbove, largest, sum } from "../model/collections.js";
import { mix, seriesColor, theme } from "./colors.js";
import { button, card } from "./controls.js";
import { showBytes, showCount, showMoment, showPercent, showTime, ticks } from "./format.js";
import { Surface, drawArea, drawBox, drawText, fitText } from "./surface.js";

/** @typedef {{title: string, note?: string, wide?: boolean, actions?: Child[]}} Heading */
/** @typedef {{name: string, color?: string}} Key an entry of a legend */

const ROW = 24;
const AXIS = 22;
const LEGEND = 22;

/** @type {(heading: Heading, height: number, painter: Omit<Painter, "label">) => HTMLElement} */
export function chartCard({ title, note, wide, actions = [] }, height, painter) {
  const surface = new Surface({ ...painter, label: title });
  surface.canvas.style.height = `${height}px`;
  const save = button("Save image", () => surface.save());
  save.classList.add("quiet");
  return card(title, { note, wide, actions: [...actions, save] }, surface.canvas);
}

/** @type {(pen: Pen, keys: Key[], x: number, y: number, right: number) => void} */
export function drawLegend(pen, keys, x, y, right) {
  for (const [i, { name, color }] of keys.entries()) {
    const text = fitText(pen, name, 200);
    const width = pen.measureText(text).width + 28;
    if (x + width > right - 50 && i < keys.length - 1)
      return drawText(pen, `+${keys.length - i} more`, x, y, theme.muted);
    drawBox(pen, color ?? seriesColor(i), x, y - 5, 10, 10);
    drawText(pen, text, x + 14, y, theme.muted);
    x += width;
  }
}

/** Labels below `bottom`, and grid lines from `top` down to it.
 * @type {(pen: Pen, range: {from: number, to: number}, box: {left: number, right: number, top: number, bottom: number}, format?: Format) => void} */
export function drawTimeAxis(pen, { from, to }, { left, right, top, bottom }, format) {
  const { step, values } = ticks(from, to, Math.min((right - left) / 80, to - from));
  for (const value of values) {
    const x = left + ((value - from) / (to - from)) * (right - left);
    const align = x > right - 24 ? "right" : x < 24 ? "left" : "center";
    drawBox(pen, theme.line, Math.round(x), top, 1, bottom - top + 3, 0.6);
    drawText(
      pen,
      format?.(value) ?? showMoment(value, step, to),
      x,
      bottom + 13,
      theme.muted,
      align,
    );
  }
}

/**
 * @typedef {object} Bar
 * @property {string} name
 * @property {string} [detail] fainter, after the name
 * @property {number[]} values stacked, one for each of the chart's `parts`
 * @property {string} [color] if there is one value
 * @property {string} [remark] after the figure
 * @property {Fact[]} [facts] for its tooltip
 * @property {() => void} [click]
 */

/** Horizontal bars. @type {(options: Heading & {bars: Bar[], format: Format, parts?: Key[]}) => HTMLElement} */
export function barChart({ bars, format, parts, ...heading }) {
  const top = parts ? LEGEND : 0;
  const totalOf = (/** @type {Bar} */ bar) => sum(bar.values, (value) => value);
  const peak = largest(bars, totalOf) || 1;
  return chartCard(heading, top + bars.length * ROW, {
    draw(pen, width) {
      const measure = (/** @type {string | undefined} */ text) =>
        text ? pen.measureText(text).width + 12 : 0;
      const left = Math.min(
        width * 0.46,
        largest(bars, (bar) => measure(bar.name) + measure(bar.detail)) + 4,
      );
      const remarks = largest(bars, (bar) => measure(bar.remark));
      const room = width - left - remarks - largest(bars, (bar) => measure(format(totalOf(bar))));
      if (parts) drawLegend(pen, parts, left, 8, width + 50);
      bars.forEach((bar, row) => {
        const y = top + (row + 0.5) * ROW;
        drawText(pen, fitText(pen, bar.name, left - 10), 0, y, theme.text);
        const used = measure(bar.name) - 4;
        drawText(pen, fitText(pen, bar.detail ?? "", left - 10 - used), used, y, theme.muted);
        let x = left;
        bar.values.forEach((value, i) => {
          const length = value > 0 ? Math.max(1, (value / peak) * room) : 0;
          drawBox(pen, bar.color ?? parts?.[i].color ?? seriesColor(i), x, y - 7, length, 14);
          x += length;
        });
        drawText(pen, format(totalOf(bar)), width - remarks, y, theme.text, "right");
        drawText(pen, bar.remark ?? "", width, y, theme.muted, "right");
      });
    },
    target(_, y) {
      const bar = bars[Math.floor((y - top) / ROW)];
      if (!bar) return undefined;
      const figures = bar.values.map(
        (value, i) => /** @type {Fact} */ ([parts?.[i].name ?? heading.title, format(value)]),
      );
      return {
        click: bar.click,
        tip: { title: bar.name, facts: bar.facts ?? figures, note: bar.detail },
      };
    },
  });
}

/** @typedef {Key & {x: ArrayLike<number>, y: ArrayLike<number>, high?: ArrayLike<number>, dashed?: boolean, describe?: Format}} Line `high` has the peak at each point; `describe` is for the tooltip */

/**
 * Values over page time, or over whatever `xFormat` shows. Each holds until the next, unless `shape` says otherwise.
 * @param {Heading & {lines: Line[], format: Format, range: {from: number, to: number}, xFormat?: Format, shape?: "sloped" | "dots", height?: number}} options
 */
export function lineChart({ lines, format, range, xFormat, shape, height = 170, ...heading }) {
  const values = lines.flatMap((line) => [...Array.from(line.y), ...Array.from(line.high ?? [])]);
  const low = -largest(values, (value) => -value);
  const high = largest(values, (value) => value) * 1.05 || 1;
  const box = { left: 0, right: 0, top: lines.length > 1 ? LEGEND + 4 : 8, bottom: height - AXIS };
  const xOf = (/** @type {number} */ x) =>
    box.left + ((x - range.from) / (range.to - range.from || 1)) * (box.right - box.left);
  const yOf = (/** @type {number} */ y) =>
    box.bottom - ((y - low) / (high - low)) * (box.bottom - box.top);

  /** @type {(pen: Pen, line: Line) => void} */
  const trace = (pen, { x, y, high: peaks }) => {
    pen.beginPath();
    for (let i = 0; i < x.length; i++) {
      if (shape === "dots") pen.fillRect(xOf(x[i]) - 1.5, yOf(y[i]) - 1.5, 3, 3);
      else if (shape === "sloped") pen.lineTo(xOf(x[i]), yOf(y[i]));
      else {
        pen.lineTo(xOf(x[i]), yOf(peaks?.[i] ?? y[i]));
        pen.lineTo(xOf(x[i]), yOf(y[i]));
        pen.lineTo(xOf(x[i + 1] ?? range.to), yOf(y[i]));
      }
    }
    pen.stroke();
  };

  return chartCard(heading, height, {
    draw(pen, width) {
      const marks = ticks(low, high, height / 45, format === showBytes ? 2 : 10).values.filter(
        (value) => format !== showCount || Number.isInteger(value),
      );
      box.left = largest(marks, (value) => pen.measureText(format(value)).width) + 8;
      box.right = width - 1;
      for (const value of marks) {
        drawBox(pen, theme.line, box.left, Math.round(yOf(value)), box.right - box.left, 1, 0.6);
        drawText(pen, format(value), box.left - 8, yOf(value), theme.muted, "right");
      }
      drawTimeAxis(pen, range, { ...box, top: box.bottom }, xFormat);
      if (lines.length > 1) drawLegend(pen, lines, box.left, 8, width);
      pen.lineWidth = 1.5;
      pen.lineJoin = "round";
      lines.forEach((line, i) => {
        pen.strokeStyle = pen.fillStyle = line.color ?? seriesColor(i);
        pen.setLineDash(line.dashed ? [5, 4] : []);
        trace(pen, line);
      });
    },
    target(x) {
      if (x < box.left) return undefined;
      const at = range.from + ((x - box.left) / (box.right - box.left)) * (range.to - range.from);
      const facts = lines.slice(0, 16).map((line) => {
        const before = firstAbove(line.x, at) - 1;
        const place =
          shape && !(at - line.x[before] <= line.x[before + 1] - at)
            ? Math.min(before + 1, line.x.length - 1)
            : before;
        return /** @type {Fact} */ (
          place >= 0 && [line.name, (line.describe ?? format)(line.y[place])]
        );
      });
      return { cursor: "crosshair", tip: { title: xFormat?.(at) ?? `At ${showTime(at)}`, facts } };
    },
  });
}

/** The start of a histogram's bin; see formats/html/rows.c. @param {number} quarter */
const binStart = (quarter) => (1 + (quarter % 4) / 4) * 2 ** Math.floor(quarter / 4);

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
  const [top, bottom] = [18, 100];
  let step = 1;
  const xOf = (/** @type {number} */ time) => (4 * Math.log2(Math.max(time, 1)) - first) * step;
  return chartCard(heading, bottom + AXIS, {
    draw(pen, width) {
      step = width / (end - first);
      counts.forEach((count, quarter) => {
        const tall = Math.max(2, (count / peak) * (bottom - top));
        drawBox(
          pen,
          theme.accent,
          (quarter - first) * step,
          bottom - tall,
          Math.max(1, step - 1),
          tall,
          0.75,
        );
      });
      drawBox(pen, theme.line, 0, bottom, width, 1);
      for (let power = 1, free = 20; power < binStart(end); power *= 10)
        for (const time of end - first > 28 ? [power] : [power, 2 * power, 5 * power]) {
          if (xOf(time) < free || xOf(time) > width - 20) continue;
          drawText(pen, showMoment(time, time), xOf(time), bottom + 13, theme.muted, "center");
          free = xOf(time) + 50;
        }
      let free = 0;
      for (const name of ["p50", "p90", "p99"]) {
        const x = xOf(row[name]);
        if (x < free) continue;
        drawBox(pen, theme.text, x, top - 4, 1, bottom - top + 4, 0.45);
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

/** @typedef {{name: string, figure: string, color?: string, sample: (count: number) => Float32Array, click?: () => void}} Strip */

/** A small area chart for each row, on one scale and one time axis.
 * @type {(options: Heading & {strips: Strip[], range: {from: number, to: number}, describe: (value: number) => Fact}) => HTMLElement} */
export function stripChart({ strips, range, describe, ...heading }) {
  const row = strips.length > 8 ? 24 : strips.length > 2 ? 32 : 56;
  const box = { left: 0, right: 0, top: 0, bottom: strips.length * row };
  /** @type {Float32Array[]} */
  let samples = [];
  return chartCard(heading, box.bottom + AXIS, {
    draw(pen, width) {
      box.left = Math.round(
        Math.min(width * 0.28, largest(strips, ({ name }) => pen.measureText(name).width) + 18),
      );
      box.right = Math.round(
        width - largest(strips, ({ figure }) => pen.measureText(figure).width) - 14,
      );
      samples = strips.map((strip) => strip.sample(Math.max(1, (box.right - box.left) >> 1)));
      const peak = largest(samples, (values) => largest(values, (value) => value));
      drawTimeAxis(pen, range, box);
      strips.forEach(({ name, figure, color }, i) => {
        drawText(pen, fitText(pen, name, box.left - 12), 0, (i + 0.5) * row, theme.text);
        drawText(pen, figure, width, (i + 0.5) * row, theme.text, "right");
        drawBox(pen, theme.line, box.left, (i + 1) * row - 1, box.right - box.left, 1);
        drawArea(pen, mix(color ?? theme.accent, theme.surface, 0.3), samples[i], peak, {
          x: box.left,
          y: i * row + 3,
          width: box.right - box.left,
          height: row - 4,
        });
      });
    },
    target(x, y) {
      const place = Math.floor(y / row);
      if (!strips[place]) return undefined;
      const share = (x - box.left) / (box.right - box.left);
      const value = samples[place][Math.floor(share * samples[place].length)];
      /** @type {Fact[]} */
      const facts =
        value === undefined
          ? []
          : [["At", showTime(range.from + share * (range.to - range.from))], describe(value)];
      return { click: strips[place].click, tip: { title: strips[place].name, facts } };
    },
  });
}
