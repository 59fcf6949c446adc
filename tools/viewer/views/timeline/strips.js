// Draws spans. Each level of a track is set out as one line of pixels and then stretched, so a
// frame costs the same however many spans are in sight.

/** @import { Folded, Level, Timeline } from "../../model/spans.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { TrackRow } from "./layout.js" */
/** @import { Scene } from "./scene.js" */
import { firstAbove } from "../../model/collections.js";
import { openState, spanName } from "../../model/names.js";
import { pixel, theme } from "../../ui/colors.js";
import { drawText, fitText, setFont } from "../../ui/surface.js";
import { FOLDED_BAND, LEVEL, PADDING, levelHeight, levelTop, levelsShown } from "./layout.js";
import { labelColor } from "./scene.js";

const NARROWEST_LABEL = 26;
/** An instant with this much room around it is drawn as a diamond. */
const DIAMOND = 5;
const MOST_STRIPS = 256;

const sheet = document.createElement("canvas");
const sheetPen = /** @type {Pen} */ (sheet.getContext("2d", { willReadFrequently: true }));
let image = new ImageData(1, 1);

class Strips {
  /** @type {{y: number, height: number}[]} */
  #places = [];
  /** What goes on top of the strips. @type {(() => void)[]} */
  overlays = [];

  /**
   * @param {Pen} pen
   * @param {Scene} scene
   */
  constructor(pen, scene) {
    this.pen = pen;
    this.scene = scene;
    this.width = Math.max(1, Math.round(scene.viewport.width * devicePixelRatio));
    this.scale = this.width / scene.viewport.length;
    if (image.width !== this.width) {
      image = new ImageData(this.width, MOST_STRIPS);
      Object.assign(sheet, { width: this.width, height: MOST_STRIPS });
    }
  }

  /** A clear line of pixels, to be stretched over a box. @type {(y: number, height: number) => Uint32Array} */
  add = (y, height) => {
    if (this.#places.length === MOST_STRIPS) this.flush();
    const line = this.#places.push({ y, height }) - 1;
    return new Uint32Array(image.data.buffer, line * this.width * 4, this.width).fill(0);
  };

  flush() {
    const { left, width } = this.scene.viewport;
    if (this.#places.length)
      sheetPen.putImageData(image, 0, 0, 0, 0, this.width, this.#places.length);
    this.pen.imageSmoothingEnabled = false;
    this.#places.forEach(({ y, height }, line) =>
      this.pen.drawImage(sheet, 0, line, this.width, 1, left, y, width, height),
    );
    this.#places = [];
  }
}

/** Shades each bucket by `shareOf`, so that even the least can be seen.
 * @type {(strips: Strips, pixels: Uint32Array, folded: Folded, line: Timeline, shareOf: (bucket: number) => number, since?: number) => void} */
function shade({ scene: { viewport }, scale }, pixels, folded, { row, track }, shareOf, since) {
  const grey = pixel(theme.muted) & 0xffffff;
  const xOf = (/** @type {number} */ time) => Math.max(0, (time - viewport.from) * scale);
  const [first, last] = [
    xOf(since ?? row.first + track.source.shift),
    xOf(row.last + track.source.shift),
  ];
  const end = Math.min(folded.count.length, (viewport.to - folded.start) / folded.width);
  for (
    let bucket = Math.max(0, Math.floor((viewport.from - folded.start) / folded.width));
    bucket < end;
    bucket++
  ) {
    const share = shareOf(bucket);
    if (!(share > 0)) continue;
    const start = folded.start + bucket * folded.width;
    const alpha = Math.round(45 + 130 * Math.min(1, share));
    pixels.fill(
      grey | (alpha << 24),
      Math.max(first, xOf(start)),
      Math.ceil(Math.min(last + 1, xOf(start + folded.width))),
    );
  }
}

/** @type {(strips: Strips, line: Timeline, index: number, left: number, right: number, y: number) => void} */
function drawName({ pen, scene }, line, index, left, right, y) {
  const label = line.labelOf(index);
  const { name, open, activity } = label;
  const title = line.originals ? `CPU ${line.originals[index].line.track.cpu}` : name;
  const text = fitText(
    pen,
    open ? `${spanName(title)} (${openState(label)})` : title,
    right - left - 7,
  );
  const faint = activity === "idle" || scene.isDimmed(line.label[index]);
  if (text)
    drawText(
      pen,
      text,
      scene.viewport.left + left + 4,
      y + LEVEL / 2,
      faint ? theme.muted : theme.ink,
    );
}

/** @type {(strips: Strips, line: Timeline, index: number, x: number, y: number) => void} */
function drawDiamond({ pen, scene }, line, index, x, y) {
  const [middleX, middleY] = [scene.viewport.left + x, y + LEVEL / 2 - 0.5];
  pen.globalAlpha = scene.isDimmed(line.label[index]) ? 0.22 : 1;
  pen.fillStyle = labelColor(line.labelOf(index));
  pen.beginPath();
  pen.moveTo(middleX - 4, middleY);
  pen.lineTo(middleX, middleY - 6);
  pen.lineTo(middleX + 4, middleY);
  pen.lineTo(middleX, middleY + 6);
  pen.fill();
  pen.globalAlpha = 1;
}

/** A dashed outline marks a bar as provisional.
 * @type {(strips: Strips, left: number, right: number, y: number) => void} */
function drawRunning({ pen, scene }, left, right, y) {
  Object.assign(pen, { strokeStyle: theme.text, lineWidth: 1 });
  pen.setLineDash([4, 3]);
  pen.strokeRect(scene.viewport.left + left + 0.5, y + 0.5, right - left - 1, LEVEL - 2);
  pen.setLineDash([]);
}

/** @type {(strips: Strips, pixels: Uint32Array, line: Timeline, level: Level, y: number, full: boolean) => void} */
function setOutLevel(strips, pixels, line, { start, end, index }, y, full) {
  const { scale, width, scene, overlays } = strips;
  const { from, to } = scene.viewport;
  const ratio = devicePixelRatio;
  let i = Math.max(0, firstAbove(start, from) - 1);
  if (end[i] < from) i++;
  while (i < start.length && start[i] <= to) {
    const span = index[i];
    const left = Math.max(0, Math.floor((start[i] - from) * scale));
    const right = Math.max(left + 1, Math.min(width + 1, Math.round((end[i] - from) * scale)));
    const lone =
      full &&
      start[i] === end[i] &&
      !(
        Math.min(start[i] - end[i - 1] || Infinity, start[i + 1] - end[i] || Infinity) * scale <
        DIAMOND * ratio
      );
    if (lone) overlays.push(() => drawDiamond(strips, line, span, left / ratio, y));
    else
      pixels.fill(
        scene.pixels[line.label[span]],
        left,
        right - left > 4 * ratio ? right - 1 : right,
      );
    if (full && right - left > NARROWEST_LABEL * ratio)
      overlays.push(() => drawName(strips, line, span, left / ratio, right / ratio, y));
    if (full && i === start.length - 1 && line.labelOf(span).running)
      overlays.push(() => drawRunning(strips, left / ratio, right / ratio, y));
    // Of the spans that start within the last pixel, only the final one can reach beyond it.
    const beyond = from + right / scale;
    i = start[i + 2] < beyond ? Math.max(i + 1, firstAbove(start, beyond, i) - 1) : i + 1;
  }
}

/** Draws the spans of `rows`, between two heights of the canvas. @type {(pen: Pen, scene: Scene, rows: TrackRow[], top: number, bottom: number) => void} */
export function drawSpans(pen, scene, rows, top, bottom) {
  const strips = new Strips(pen, scene);
  for (const row of rows) {
    const { line } = row.item;
    if (!line) continue;
    const { folded, levels } = line;
    const rowTop = scene.topOf(row);
    for (let depth = 0; depth < levelsShown(row); depth++) {
      const [y, height] = [rowTop + levelTop(row, depth), levelHeight(row, depth)];
      if (y + height < top || y > bottom) continue;
      const pixels = strips.add(y, height);
      // A span that never ended is not busy time, so the work within it is shaded below it.
      const above = levels[depth - 1]?.index.at(-1);
      const since = above !== undefined && line.labelOf(above).open ? line.start[above] : undefined;
      if (folded && (!depth || since !== undefined))
        shade(
          strips,
          pixels,
          folded,
          line,
          (bucket) => folded.busy[bucket] / Math.max(1, folded.free[bucket]),
          since,
        );
      setOutLevel(strips, pixels, line, levels[depth], y, height === LEVEL - 1);
    }
    if (!folded) continue;
    const band = strips.add(rowTop + row.height - PADDING - FOLDED_BAND + 1, FOLDED_BAND - 1);
    shade(strips, band, folded, line, (bucket) =>
      Math.max(folded.stacked[bucket] / folded.width, folded.count[bucket] * 1e-6),
    );
  }
  strips.flush();
  setFont(pen, 11);
  for (const draw of strips.overlays) draw();
  setFont(pen);
}
