// Each rank's passes above its messages, with an arrow from every send to the end of its receive.

/** @import { Model, Row } from "../../model/types.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Tip } from "../../ui/tooltip.js" */
/** @import { Choice } from "./parts.js" */
import { clamp, groupBy, largest } from "../../model/collections.js";
import { AXIS, chartCard, drawLegend, drawTimeAxis } from "../../ui/charts.js";
import { theme } from "../../ui/colors.js";
import { button } from "../../ui/controls.js";
import { counted, showBytes, showTime } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { drawBox, drawText, fitText, setFont } from "../../ui/surface.js";
import {
  BACKWARD,
  COLLECTIVE,
  FORWARD,
  MESSAGE,
  OVERLAPPED,
  isLabelled,
  rowHeight,
} from "./parts.js";

/** @typedef {{from: number, to: number, color: string, alpha?: number, text?: string, tip: () => Tip}} Box */

const [LEFT, TOP] = [124, 24];
const PASS_SHARE = 0.5;
const FAINT = 0.14;
const CALLS = ["Send", "Receive", "Sends and receives", "Collective"];
const KEYS = [
  { name: "Forward", color: FORWARD },
  { name: "Backward", color: BACKWARD },
  { name: "Both at once", color: OVERLAPPED },
  { name: "Waiting for a message", color: MESSAGE },
  { name: "Waiting in a collective", color: COLLECTIVE },
];

/** A pass is drawn where the device ran it, if that is known. @type {(pass: Row) => Box} */
function passBox(pass) {
  const { source, kind, microbatch, stage, label, step, wait } = pass;
  const [ts, dur] = [pass.device_ts ?? pass.ts, pass.device_dur ?? pass.dur];
  const [forward, both] = [kind === "forward", kind === "overlapped"];
  return {
    from: ts + source.shift,
    to: ts + source.shift + dur,
    color: both ? OVERLAPPED : forward ? FORWARD : BACKWARD,
    text: label ?? `${forward ? "F" : "B"}${microbatch}`,
    tip: () => ({
      title: both
        ? `Forward and backward at once: ${label}`
        : `${forward ? "Forward" : "Backward"} pass of microbatch ${microbatch}`,
      facts: [
        ["Rank", source.label],
        ["Step", step?.toString()],
        ["Stage", stage?.toString()],
        [pass.device_ts === undefined ? "Duration" : "On the device", showTime(dur)],
        pass.device_ts !== undefined && ["On the host", showTime(pass.dur)],
        wait && ["Of which waiting", showTime(wait)],
      ],
    }),
  };
}

/** A marked pass starts by waiting for its input, and is faint until then. @type {(pass: Row) => Box[]} */
function passBoxes(pass) {
  const box = passBox(pass);
  if (!pass.marked || !pass.wait || pass.device_ts !== undefined) return [box];
  const start = box.from + pass.wait;
  return [
    { ...box, to: start, alpha: FAINT, text: undefined },
    { ...box, from: start },
  ];
}

/** A call is faint while it is only posted. @type {(stats: Row[]) => Box[]} */
function callBoxes(stats) {
  /** @type {Box[][]} */
  const [posted, blocked] = [[], []];
  for (const { source, calls = [] } of stats)
    for (let i = 0; i + 3 < calls.length; i += 4) {
      const [kind, ts, dur, wait] = calls.slice(i, i + 4);
      const to = ts + source.shift + dur;
      const color = kind === 3 ? COLLECTIVE : MESSAGE;
      /** @type {() => Tip} */
      const tip = () => ({
        title: `${CALLS[kind]} on ${source.label}`,
        facts: [
          ["Open for", showTime(dur)],
          ["Waited", showTime(wait)],
        ],
      });
      // Many that are open at once would add up to the colour of waiting.
      const from = Math.max(to - dur, posted.at(-1)?.to ?? -Infinity);
      if (from < to) posted.push({ from, to, color, alpha: FAINT, tip });
      blocked.push({ from: to - wait, to, color, tip });
    }
  return [...posted, ...blocked];
}

/** @type {(pen: Pen, x1: number, y1: number, x2: number, y2: number, head: number) => void} */
function drawArrow(pen, x1, y1, x2, y2, head) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  pen.beginPath();
  pen.moveTo(x1, y1);
  pen.lineTo(x2, y2);
  pen.stroke();
  pen.setLineDash([]);
  pen.beginPath();
  for (const turn of [-0.45, 0.45]) {
    pen.moveTo(x2, y2);
    pen.lineTo(x2 - head * Math.cos(angle + turn), y2 - head * Math.sin(angle + turn));
  }
  pen.stroke();
}

/** @type {(model: Model, choice: Choice) => {from: number, to: number, fromRow: number, toRow: number, flow: Row}[]} */
function arrowsOf(model, { sources, inStep }) {
  const rows = new Map(sources.map((source, row) => [source, row]));
  return model.rows("flows").flatMap((flow) => {
    const [sender, receiver] = [flow.from_track.source, flow.to_track.source];
    const [fromRow, toRow] = [rows.get(sender), rows.get(receiver)];
    if (flow.cat !== "p2p" || !inStep(flow) || fromRow === undefined || toRow === undefined)
      return [];
    const from = flow.from_ts + sender.shift;
    return [{ from, to: from + flow.latency, fromRow, toRow, flow }];
  });
}

/** @type {(row: number, height: number) => number} */
const messageY = (row, height) => TOP + (row + PASS_SHARE + 0.16) * height;

/** The chart's contents, and the stretch of time in view, which the state keeps as `lanes`. */
class Lanes {
  right = LEFT + 1;
  redraw = () => {};

  /**
   * @param {Model} model
   * @param {Choice} choice
   */
  constructor(model, choice) {
    const { sources, stats, inStep } = choice;
    const inOrder = model
      .rows("passes")
      .filter(inStep)
      .sort((a, b) => a.ts - b.ts);
    const passes = groupBy(inOrder, (pass) => pass.source);
    const steps = sources.flatMap((source) => stats.get(source) ?? []);
    this.rows = sources.map((source) => ({
      source,
      passes: (passes.get(source) ?? []).flatMap(passBoxes),
      calls: callBoxes(stats.get(source) ?? []),
    }));
    this.arrows = arrowsOf(model, choice);
    this.height = rowHeight(sources.length, 64, 6);
    this.bottom = TOP + sources.length * this.height;
    this.first = -largest(steps, (step) => -step.ts - step.source.shift, -Infinity);
    this.boxes = this.rows.flatMap(({ passes, calls }) => [...passes, ...calls]);
    this.last = Math.max(
      largest(steps, (step) => step.ts + step.source.shift + step.dur, this.first + 1),
      largest(this.boxes, (box) => box.to, this.first), // a device can outlast its host's step
    );
    const [from, to] = state.list("lanes").map(Number);
    this.range = to > from ? this.#within(from, to - from) : { from: this.first, to: this.last };
  }

  /** @type {(time: number) => number} */
  x = (time) => LEFT + ((time - this.range.from) / this.length) * (this.right - LEFT);

  /** @type {(x: number) => number} */
  timeAt = (x) => this.range.from + ((x - LEFT) / (this.right - LEFT)) * this.length;

  get length() {
    return this.range.to - this.range.from;
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  #within(from, length) {
    const whole = this.last - this.first;
    const kept = clamp(length, Math.min(100, whole), whole);
    const start = clamp(from, this.first, this.last - kept);
    return { from: start, to: start + kept };
  }

  /** @type {(from: number, length: number) => void} */
  show = (from, length) => {
    this.range = this.#within(from, length);
    state.set({ lanes: `${Math.round(this.range.from)} ${Math.round(this.range.to)}` });
    this.redraw();
  };

  /** @type {(factor: number, around?: number) => void} */
  zoom = (factor, around = this.range.from + this.length / 2) =>
    this.show(around - (around - this.range.from) * factor, this.length * factor);
}

/** @type {(pen: Pen, lanes: Lanes, box: Box, top: number, tall: number) => void} */
function drawLaneBox(pen, { x, right }, box, top, tall) {
  const [left, end] = [Math.max(x(box.from), LEFT), Math.min(x(box.to), right)];
  if (end < left) return;
  drawBox(pen, box.color, left, top, Math.max(end - left - 0.5, 1), tall, box.alpha);
  if (box.text && tall >= 11 && end - left > 6 && pen.measureText(box.text).width < end - left)
    drawText(pen, box.text, (left + end) / 2, top + tall / 2 + 1, theme.ink, "center");
}

/** @type {(pen: Pen, lanes: Lanes, row: number) => void} */
function drawRow(pen, lanes, row) {
  const { height } = lanes;
  const { source, passes, calls } = lanes.rows[row];
  const top = TOP + row * height;
  const split = Math.round(height * PASS_SHARE);
  setFont(pen);
  if (isLabelled(row, height))
    drawText(pen, fitText(pen, source.label, LEFT - 44), 0, top + split / 2 + 1, theme.text);
  setFont(pen, 10);
  if (height >= 32) {
    drawText(pen, "FP/BP", LEFT - 6, top + split / 2 + 1, theme.muted, "right");
    drawText(pen, "P2P", LEFT - 6, messageY(row, height) + 1, theme.muted, "right");
  }
  for (const box of passes) drawLaneBox(pen, lanes, box, top, split - (height > 8 ? 1 : 0));
  for (const box of calls) drawLaneBox(pen, lanes, box, top + split, height * 0.32);
}

/** @type {(pen: Pen, lanes: Lanes) => void} */
function drawArrows(pen, { arrows, range, right, bottom, height, x }) {
  const shown = arrows.filter(({ from, to }) => to >= range.from && from <= range.to);
  pen.beginPath();
  pen.rect(LEFT, TOP, right - LEFT, bottom - TOP);
  pen.clip();
  pen.strokeStyle = theme.text;
  pen.globalAlpha = clamp(120 / shown.length, 0.12, 0.6);
  for (const { from, to, fromRow, toRow, flow } of shown) {
    const [fromY, toY] = [messageY(fromRow, height), messageY(toRow, height)];
    pen.setLineDash(flow.inferred ? [3, 2] : []);
    drawArrow(pen, x(from), fromY, x(to), toY, Math.min(6, height / 5));
  }
}

/** @type {(lanes: Lanes, at: number, y: number) => Tip | undefined} */
function tipAt({ arrows, rows, height, x }, at, y) {
  const arrow = arrows.find(
    ({ to, toRow }) =>
      Math.hypot(x(to) - at, messageY(toRow, height) - y) < Math.min(5, height / 4),
  )?.flow;
  if (arrow)
    return {
      title: `${arrow.from_track.source.label} → ${arrow.to_track.source.label}`,
      facts: [
        ["Send to receive", showTime(arrow.latency)],
        arrow.bytes && ["Size", showBytes(arrow.bytes)],
      ],
      note: arrow.inferred ? "The peer was inferred." : undefined,
    };
  const place = (y - TOP) / height;
  const boxes = rows[Math.floor(place)]?.[place % 1 < PASS_SHARE ? "passes" : "calls"];
  return boxes?.findLast((box) => x(box.from) - 1 <= at && at <= x(box.to) + 1)?.tip();
}

/** @type {(model: Model, choice: Choice) => HTMLElement | 0} */
export function lanesChart(model, choice) {
  const lanes = new Lanes(model, choice);
  if (!lanes.boxes.length) return 0;
  const { arrows, bottom, zoom, timeAt } = lanes;
  const inferred = arrows.some(({ flow }) => flow.inferred) ? ", dashed if inferred" : "";
  const hasBoth = lanes.boxes.some((box) => box.color === OVERLAPPED);
  const keys = KEYS.filter((key) => hasBoth || key.color !== OVERLAPPED);
  const heading = {
    title: "Passes and messages",
    note: `${counted(arrows.length, "arrow")}${inferred}; double-click or Ctrl-scroll to zoom, drag to pan`,
    wide: true,
    actions: [button("+", () => zoom(0.5), "Zoom in"), button("−", () => zoom(2), "Zoom out")],
  };
  const card = chartCard(heading, bottom + AXIS, {
    draw(pen, width) {
      lanes.right = width;
      drawLegend(pen, keys, LEFT, 8, width + 50);
      drawTimeAxis(pen, lanes.range, { left: LEFT, right: width, top: TOP, bottom });
      for (const row of lanes.rows.keys()) drawRow(pen, lanes, row);
      drawArrows(pen, lanes);
    },
    target: (at, y) => ({
      tip: at < LEFT ? undefined : tipAt(lanes, at, y),
      doubleClick: () => zoom(0.25, timeAt(at)),
    }),
    drag(start) {
      const held = timeAt(start);
      return { move: (at) => lanes.show(lanes.range.from + held - timeAt(at), lanes.length) };
    },
  });
  const canvas = /** @type {HTMLCanvasElement} */ (card.querySelector("canvas"));
  lanes.redraw = () => canvas.dispatchEvent(new Event("repaint"));
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(clamp(event.deltaY, -40, 40) / 150), timeAt(Math.max(event.offsetX, LEFT)));
  };
  return card;
}
