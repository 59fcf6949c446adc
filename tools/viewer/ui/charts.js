// Charts, each in a card with a button that saves it as an image.

/** @import { Child, Fact } from "./dom.js" */
/** @import { Format } from "./format.js" */
/** @import { Painter, Pen } from "./surface.js" */
import { firstAbove, largest, sum } from "../model/collections.js";
import { mix, seriesColor, theme } from "./colors.js";
import { button, card } from "./controls.js";
import { showBytes, showCount, showMoment, showTime, ticks } from "./format.js";
import { Surface, drawArea, drawBox, drawText, fitText } from "./surface.js";

/** @typedef {{title: string, note?: string, wide?: boolean, actions?: Child[]}} Heading */
/** @typedef {{name: string, color?: string}} Key an entry of a legend */

const ROW = 24;
export const AXIS = 22;
const LEGEND = 22;
const LEGEND_ROW = 17;
const MOST_IN_TIP = 16;

/** @type {(heading: Heading, height: number, painter: Omit<Painter, "label">) => HTMLElement} */
export function chartCard({ title, note, wide, actions = [] }, height, painter) {
  const surface = new Surface({ ...painter, label: title });
  surface.canvas.style.height = `${height}px`;
  const save = button("Save image", () => surface.save());
  save.classList.add("quiet");
  return card(title, { note, wide, actions: [...actions, save] }, surface.canvas);
}

/** Returns how much taller than one row it is.
 * @type {(pen: Pen, keys: Key[], left: number, top: number, right: number, mostRows?: number) => number} */
export function drawLegend(pen, keys, left, top, right, mostRows = 1) {
  let [x, y] = [left, top];
  for (const [i, { name, color }] of keys.entries()) {
    const text = fitText(pen, name, 260);
    const width = pen.measureText(text).width + 28;
    if (x > left && x + width > right - 50) {
      if (--mostRows) [x, y] = [left, y + LEGEND_ROW];
      else if (i < keys.length - 1) {
        drawText(pen, `+${keys.length - i} more`, x, y, theme.muted);
        break;
      }
    }
    drawBox(pen, color ?? seriesColor(i), x, y - 5, 10, 10);
    drawText(pen, text, x + 14, y, theme.muted);
    x += width;
  }
  return y - top;
}

/** Labels below `bottom`, and grid lines from `top` down to it.
 * @type {(pen: Pen, range: {from: number, to: number}, box: {left: number, right: number, top: number, bottom: number}) => void} */
export function drawTimeAxis(pen, { from, to }, { left, right, top, bottom }) {
  const { step, values } = ticks(from, to, Math.min((right - left) / 80, to - from));
  for (const value of values) {
    const x = left + ((value - from) / (to - from)) * (right - left);
    const align = x > right - 24 ? "right" : x < 24 ? "left" : "center";
    drawBox(pen, theme.line, Math.round(x), top, 1, bottom - top + 3, 0.6);
    drawText(pen, showMoment(value, step, to), x, bottom + 13, theme.muted, align);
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

/** @type {(pen: Pen, line: Line, scale: {xOf: (x: number) => number, yOf: (y: number) => number, end: number}, shape?: "dots") => void} */
function traceLine(pen, { x, y, high }, { xOf, yOf, end }, shape) {
  pen.beginPath();
  for (let i = 0; i < x.length; i++) {
    if (shape) pen.fillRect(xOf(x[i]) - 1.5, yOf(y[i]) - 1.5, 3, 3);
    else {
      pen.lineTo(xOf(x[i]), yOf(high?.[i] ?? y[i]));
      pen.lineTo(xOf(x[i]), yOf(y[i]));
      pen.lineTo(xOf(x[i + 1] ?? end), yOf(y[i]));
    }
  }
  pen.stroke();
}

/** The value that holds at a time, or the nearest dot's. @type {(line: Line, at: number, format: Format, shape?: "dots") => Fact} */
function factAt({ name, x, y, describe }, at, format, shape) {
  const before = firstAbove(x, at) - 1;
  const isNextNearer = shape && !(at - x[before] <= x[before + 1] - at);
  const place = isNextNearer ? Math.min(before + 1, x.length - 1) : before;
  return place >= 0 && [name, (describe ?? format)(y[place])];
}

/**
 * Values over page time. Each holds until the next, unless `shape` says otherwise.
 * @param {Heading & {lines: Line[], format: Format, range: {from: number, to: number}, shape?: "dots", height?: number}} options
 */
export function lineChart({ lines, format, range, shape, height = 170, ...heading }) {
  const values = lines.flatMap((line) => [...Array.from(line.y), ...Array.from(line.high ?? [])]);
  const low = -largest(values, (value) => -value);
  const high = largest(values, (value) => value) * 1.05 || 1;
  const box = { left: 0, right: 0, top: 8, bottom: height - AXIS };
  const xOf = (/** @type {number} */ x) =>
    box.left + ((x - range.from) / (range.to - range.from || 1)) * (box.right - box.left);
  const yOf = (/** @type {number} */ y) =>
    box.bottom - ((y - low) / (high - low)) * (box.bottom - box.top);

  return chartCard(heading, height, {
    draw(pen, width) {
      const marks = ticks(low, high, height / 45, format === showBytes ? 2 : 10).values.filter(
        (value) => format !== showCount || Number.isInteger(value),
      );
      box.left = largest(marks, (value) => pen.measureText(format(value)).width) + 8;
      box.right = width - 1;
      if (lines.length > 1) box.top = LEGEND + 4 + drawLegend(pen, lines, box.left, 8, width, 2);
      for (const value of marks) {
        drawBox(pen, theme.line, box.left, Math.round(yOf(value)), box.right - box.left, 1, 0.6);
        drawText(pen, format(value), box.left - 8, yOf(value), theme.muted, "right");
      }
      drawTimeAxis(pen, range, { ...box, top: box.bottom });

      pen.lineWidth = 1.5;
      pen.lineJoin = "round";
      lines.forEach((line, i) => {
        pen.strokeStyle = pen.fillStyle = line.color ?? seriesColor(i);
        pen.setLineDash(line.dashed ? [5, 4] : []);
        traceLine(pen, line, { xOf, yOf, end: range.to }, shape);
      });
    },
    target(x) {
      if (x < box.left) return undefined;
      const at = range.from + ((x - box.left) / (box.right - box.left)) * (range.to - range.from);
      const facts = lines.slice(0, MOST_IN_TIP).map((line) => factAt(line, at, format, shape));
      return { cursor: "crosshair", tip: { title: `At ${showTime(at)}`, facts } };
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
