// Draws the timeline: names on the left, tracks, the ruler, and what is selected.

/** @import { Row } from "../../model/types.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { TrackRow } from "./layout.js" */
/** @import { Scene } from "./scene.js" */
import { clamp, firstAbove, largest } from "../../model/collections.js";
import { sampleLoad } from "../../model/loads.js";
import { mix, seriesColor, theme } from "../../ui/colors.js";
import { formatForUnit, showMoment, showTime, ticks } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { drawArea, drawBox, drawChevron, drawText, fitText, setFont } from "../../ui/surface.js";
import { drawArrows } from "./arrows.js";
import { LEVEL, RULER, isDeep, levelHeight } from "./layout.js";
import { drawSpans } from "./strips.js";
import { markedRange } from "./viewport.js";

export const PIN_WIDTH = 26;
const INDENT = 12;

/** @type {(pen: Pen, x: number, y: number, color: string) => void} */
function drawPin(pen, x, y, color) {
  drawBox(pen, color, x - 2.5, y - 6, 5, 6);
  drawBox(pen, color, x - 4.5, y, 9, 2);
  drawBox(pen, color, x - 0.5, y + 2, 1, 5);
}

/** @type {(pen: Pen, scene: Scene, row: TrackRow, hovered: boolean, top: number) => void} */
function drawName(pen, scene, row, hovered, top) {
  const { item, pinned } = row;
  const rowTop = scene.topOf(row);
  // A tall track's name stays in sight while any of it is.
  const y = item.line ? clamp(top, rowTop, rowTop + row.height - 24) + 12 : rowTop + row.height / 2;
  const x = 28 + row.indent * INDENT;
  const right = scene.viewport.left - 10;
  if (item.id === state.get("cursor"))
    drawBox(pen, theme.accent, 0, rowTop, scene.viewport.left, row.height, 0.14);
  if (item.children?.length || (item.line && isDeep(item.line)))
    drawChevron(pen, x - 11, y, row.open, theme.muted);
  const pinnable = item.track && (pinned || hovered);
  const note = item.series ? formatForUnit(item.track?.unit)(item.series.max) : (item.note ?? "");
  setFont(pen, 11);
  if (pinnable) drawPin(pen, right - 5, y, pinned ? theme.accent : theme.muted);
  else drawText(pen, note, right, y, theme.muted, "right");
  const room = right - x - (pinnable ? PIN_WIDTH - 8 : note ? pen.measureText(note).width + 8 : 0);
  setFont(pen, 12, item.children && !row.indent ? 600 : 400);
  const name =
    pinned && item.parent
      ? `${item.name} · ${(item.parent.parent ?? item.parent).name}`
      : item.name;
  drawText(pen, fitText(pen, name, room), x, y, item.track?.lane ? theme.muted : theme.text);
}

/** The peak in each pixel's stretch of time. @type {(pen: Pen, scene: Scene, row: TrackRow, series: Row) => void} */
function drawCounter(pen, scene, row, { track, ts, high, value, min, max }) {
  const { viewport } = scene;
  const samples = new Float64Array(Math.max(1, Math.round(viewport.width)));
  const base = Math.min(min, 0);
  const last = Math.max(track.source.last ?? 0, ts.at(-1));
  const xOf = (/** @type {number} */ time) =>
    clamp(Math.floor(viewport.x(time + track.source.shift) - viewport.left), -1, samples.length);
  for (
    let i = Math.max(0, firstAbove(ts, viewport.from - track.source.shift) - 1);
    i < ts.length;
    i++
  ) {
    const [left, right] = [xOf(ts[i]), xOf(ts[i + 1] ?? last)];
    if (left >= samples.length) break;
    // Zero is a hairline, which tells it from no value.
    samples.fill(Math.max(value[i] - base, Number.MIN_VALUE), left + 1, right + 1);
    if (left >= 0) samples[left] = Math.max(samples[left], high[i] - base);
  }
  const box = {
    x: viewport.left,
    y: scene.topOf(row) + 4,
    width: viewport.width,
    height: row.height - 6,
  };
  const color = seriesColor(track.cpu === undefined ? 2 : 6);
  drawArea(pen, mix(color, theme.surface, 0.72), samples, Math.max(max, 0) - base || 1, box, color);
}

/** @type {WeakMap<Row[], number>} */
const peaks = new WeakMap();

/** @type {(pen: Pen, scene: Scene, row: TrackRow, loads: Row[]) => void} */
function drawSummary(pen, scene, row, loads) {
  const { from, to, left, width, whole } = scene.viewport;
  if (!peaks.has(loads))
    peaks.set(
      loads,
      largest(sampleLoad(loads, whole.from, whole.to, 1024), (value) => value, 1),
    );
  const box = { x: left, y: scene.topOf(row) + 4, width, height: row.height - 5 };
  const samples = sampleLoad(loads, from, to, Math.max(1, width >> 1));
  drawArea(
    pen,
    mix(theme.accent, theme.raised, row.open ? 0.8 : 0.4),
    samples,
    peaks.get(loads) ?? 1,
    box,
  );
}

/** @type {(pen: Pen, x: number, y: number, width: number, height: number, draw: () => void) => void} */
function clipped(pen, x, y, width, height, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  draw();
  pen.restore();
}

/** @type {(pen: Pen, scene: Scene, rows: TrackRow[], top: number, bottom: number, marks: number[], hovered?: TrackRow) => void} */
function drawRows(pen, scene, rows, top, bottom, marks, hovered) {
  const { left, width, x: xOf } = scene.viewport;
  clipped(pen, 0, top, left + width, bottom - top, () => {
    for (const mark of marks)
      drawBox(pen, theme.raised, Math.round(xOf(mark)), top, 1, bottom - top);
    for (const row of rows) {
      const { children, loads, series } = row.item;
      if (children && !row.indent)
        drawBox(pen, theme.raised, 0, scene.topOf(row), left + width, row.height);
      drawBox(
        pen,
        children ? theme.line : theme.raised,
        0,
        scene.topOf(row) + row.height - 1,
        left + width,
        1,
      );
      drawName(pen, scene, row, row === hovered, top);
      if (loads?.length) drawSummary(pen, scene, row, loads);
      if (series) drawCounter(pen, scene, row, series);
    }
    clipped(pen, left, top, width, bottom - top, () => drawSpans(pen, scene, rows, top, bottom));
  });
}

/** @type {(pen: Pen, scene: Scene, span: import("../../model/spans.js").Span) => void} */
function drawOutline(pen, scene, span) {
  const { viewport, layout } = scene;
  const row = layout.rowOf(scene.itemOfTrack.get(span.line.track));
  if (!row) return;
  const { line, index } = span;
  const [left, right] = [line.start[index], line.start[index] + line.dur[index]].map((time) =>
    clamp(viewport.x(time), 0, viewport.left + viewport.width + 9),
  );
  const height = row.item.line ? levelHeight(row, line.depth[index]) : LEVEL - 1;
  const grow = line.dur[index] ? 0.5 : 5;
  pen.strokeStyle = theme.text;
  pen.lineWidth = 2;
  pen.strokeRect(
    left - grow,
    (scene.middleOf(span) ?? 0) - height / 2 - 0.5,
    right - left + 2 * grow,
    height + 1,
  );
}

/** @type {(pen: Pen, scene: Scene, text: string, x: number) => void} */
function drawFlag(pen, { viewport }, text, x) {
  const width = pen.measureText(text).width + 14;
  const left = clamp(x - width / 2, viewport.left, viewport.left + viewport.width - width);
  drawBox(pen, theme.text, left, 4, width, RULER - 8);
  drawText(pen, text, left + 7, RULER / 2, theme.surface);
}

/** The marked range, and the line under the pointer.
 * @type {(pen: Pen, scene: Scene, height: number, pointer?: {x: number, y: number}) => void} */
function drawMarks(pen, scene, height, pointer) {
  const { viewport } = scene;
  const { left, width, to } = viewport;
  const range = markedRange();
  if (range) {
    const [start, end] = [range.from, range.to].map((time) =>
      clamp(viewport.x(time), left - 1, left + width + 1),
    );
    drawBox(pen, theme.accent, start, 0, end - start, height, 0.12);
    for (const edge of [start, end]) drawBox(pen, theme.accent, Math.round(edge), 0, 1, height);
    if (end > start) drawFlag(pen, scene, showTime(range.to - range.from), (start + end) / 2);
  }
  if (pointer && pointer.x >= left) {
    drawBox(pen, theme.text, Math.round(pointer.x), RULER, 1, height, 0.25);
    drawFlag(
      pen,
      scene,
      showMoment(viewport.time(pointer.x), viewport.length / width, to),
      pointer.x,
    );
  }
}

/** @type {(pen: Pen, scene: Scene, height: number, pointer?: {x: number, y: number}) => void} */
export function drawTimeline(pen, scene, height, pointer) {
  const { viewport, layout, scroll, fixedHeight } = scene;
  const { left, width, from, to } = viewport;
  const { step, values } = ticks(from, to, Math.min(width / 110, to - from));
  const hovered = pointer && scene.rowAt(pointer.y);
  const split = RULER + fixedHeight;
  drawRows(
    pen,
    scene,
    layout.between(scroll + fixedHeight, scroll + height - RULER),
    split,
    height,
    values,
    hovered,
  );
  if (fixedHeight) {
    drawRows(pen, scene, layout.between(0, fixedHeight - 1), RULER, split, values, hovered);
    drawBox(pen, theme.muted, 0, split - 1, left + width, 1);
  }
  if (!layout.rows.length) drawText(pen, "No track matches.", 28, RULER + 20, theme.muted);
  clipped(pen, left, RULER, width, height, () => {
    drawArrows(pen, scene, height);
    for (const span of scene.outlined) drawOutline(pen, scene, span);
  });

  drawBox(pen, theme.line, left - 1, 0, 1, height);
  drawBox(pen, theme.line, 0, RULER - 1, left + width, 1);
  setFont(pen, 11);
  // The group whose heading has scrolled away is named here instead.
  const owner = scene.rowAt(split)?.item.parent;
  if (owner && scroll)
    drawText(pen, fitText(pen, (owner.parent ?? owner).name, left - 38), 28, RULER / 2, theme.text);
  else drawText(pen, `${showTime(to - from)} in view`, left - 10, RULER / 2, theme.muted, "right");
  clipped(pen, left, 0, width, height, () => {
    for (const value of values) {
      drawBox(pen, theme.line, Math.round(viewport.x(value)), 6, 1, RULER - 6);
      drawText(pen, showMoment(value, step, to), viewport.x(value) + 5, RULER / 2, theme.muted);
    }
    drawMarks(pen, scene, height, pointer);
  });
}
