// The spans of each track, in arrays made for drawing.

/** @import { Label, Model, Row, Track } from "./types.js" */
import { derived, entry, firstAbove } from "./collections.js";

/**
 * The spans at one depth, which do not overlap. `index` leads to their place in the track.
 * @typedef {{start: Float64Array, end: Float64Array, index: Uint32Array}} Level
 */

/**
 * What is known of the spans that the page does not hold, for each bucket.
 * @typedef {object} Folded
 * @property {number} start
 * @property {number} width
 * @property {Float64Array} count how many start in it
 * @property {Float64Array} busy work that no span in the page covers
 * @property {Float64Array} free time that no span in the page covers
 * @property {Float64Array} stacked their time, over all depths
 */

/** @typedef {{line: Timeline, index: number}} Span */

const STRIDE = 5;
/** Deeper spans are drawn at this depth. */
const DEEPEST = 4095;

export class Timeline {
  /** If it only gathers spans of other tracks, each of them there. @type {Span[] | undefined} */
  originals;
  /** The place of its first span among those that have details; see unpack.js. */
  firstDetail = 0;
  /** @type {Level[] | undefined} */
  #levels;
  /** @type {Folded | undefined} */
  #folded;

  /**
   * @param {Row} row
   * @param {Label[]} labels
   * @param {number} firstNumber of its spans among all in the page
   */
  constructor(row, labels, firstNumber) {
    /** @type {number[]} */
    const packed = row.spans ?? [];
    const count = packed.length / STRIDE;
    /** @type {Track} */
    this.track = row.track;
    this.row = row;
    this.labels = labels;
    this.firstNumber = firstNumber;
    this.count = count;
    this.start = new Float64Array(count);
    this.dur = new Float64Array(count);
    this.self = new Float64Array(count);
    this.depth = new Uint16Array(count);
    this.label = new Uint32Array(count);
    this.depths = 1;
    for (let i = 0, at = 0, ts = this.track.source.shift; i < count; i++, at += STRIDE) {
      this.start[i] = ts += packed[at];
      this.dur[i] = packed[at + 1];
      this.self[i] = packed[at + 1] - packed[at + 2];
      this.depth[i] = Math.min(packed[at + 3], DEEPEST);
      this.label[i] = packed[at + 4];
      if (this.depth[i] >= this.depths) this.depths = this.depth[i] + 1;
    }
    row.spans = undefined;
  }

  /** @param {number} index */
  labelOf(index) {
    return this.labels[this.label[index]];
  }

  get levels() {
    if (this.#levels) return this.#levels;
    const counts = new Uint32Array(this.depths);
    for (const depth of this.depth) counts[depth]++;
    const levels = Array.from(counts, (count) => ({
      start: new Float64Array(count),
      end: new Float64Array(count),
      index: new Uint32Array(count),
    }));
    counts.fill(0);
    for (let i = 0; i < this.count; i++) {
      const level = levels[this.depth[i]];
      const at = counts[this.depth[i]]++;
      level.start[at] = this.start[i];
      level.end[at] = this.start[i] + this.dur[i];
      level.index[at] = i;
    }
    return (this.#levels = levels);
  }

  /** The density covers every span, so those in the page are taken out of it. */
  get folded() {
    const density = this.row.density;
    if (this.#folded || !density) return this.#folded;
    const { width } = density;
    const start = density.start + this.track.source.shift;
    const count = Float64Array.from(density.starts);
    const busy = Float64Array.from(density.busy);
    const stacked = Float64Array.from(density.stacked);
    const free = new Float64Array(count.length).fill(width);
    for (let i = 0, covered = -Infinity; i < this.count; i++) {
      const from = this.start[i] - start;
      const to = from + this.dur[i];
      const { open, running, activity } = this.labelOf(i);
      if (!running) count[Math.floor(from / width)]--;
      if (open) continue;
      for (
        let bucket = Math.floor(from / width);
        bucket < count.length && bucket * width < to;
        bucket++
      ) {
        const end = Math.min(to, (bucket + 1) * width);
        const begin = Math.max(from, bucket * width);
        const newlyCovered = activity ? 0 : Math.max(0, end - Math.max(begin, covered));
        stacked[bucket] -= end - begin;
        busy[bucket] -= newlyCovered;
        free[bucket] -= newlyCovered;
      }
      if (!activity) covered = Math.max(covered, to);
    }
    return (this.#folded = { start, width, count, busy, free, stacked });
  }

  /**
   * The span at `depth` that is nearest to `time` and within `slack` of it, or -1.
   * @param {number} depth
   * @param {number} time
   * @param {number} slack
   */
  near(depth, time, slack) {
    const level = this.levels[depth];
    if (!level) return -1;
    const next = firstAbove(level.start, time);
    const before = next > 0 ? time - level.end[next - 1] : Infinity;
    const after = next < level.start.length ? level.start[next] - time : Infinity;
    if (Math.min(before, after) > slack) return -1;
    return level.index[before <= after ? next - 1 : next];
  }

  /**
   * The span that starts at `time` with this name; with no name, the deepest around it; or -1.
   * @param {number} time
   * @param {string} [name]
   */
  bind(time, name) {
    for (let i = firstAbove(this.start, time) - 1; i >= 0 && this.start[i] === time; i--)
      if (this.labelOf(i).name === name) return i;
    for (let depth = this.depths - 1; depth >= 0 && name === undefined; depth--) {
      const found = this.near(depth, time, 0);
      if (found >= 0) return found;
    }
    return -1;
  }
}

/** @type {(model: Model) => Map<Track, Timeline>} */
export const timelinesOf = derived((model) => {
  const lines = new Map();
  let [number, detail] = [0, 0];
  for (const row of model.rows("timelines")) {
    const line = new Timeline(row, model.labels, number);
    line.firstDetail = detail;
    number += line.count;
    detail += line.count - (row.running ?? 0);
    lines.set(line.track, line);
  }
  return lines;
});

/** Names a span in the URL, in a way that outlasts a refresh of the report. @param {Span} span */
export function spanKey({ line, index }) {
  let twin = 0;
  while (line.start[index - twin - 1] === line.start[index]) twin++;
  return `${line.start[index] - line.track.source.shift}_${twin}_${line.track.id}`;
}

/** @type {(model: Model, key: string) => Span | undefined} */
export function spanAtKey(model, key) {
  const [, ts, twin, id] = /^(-?\d+)_(\d+)_(.*)$/.exec(key) ?? [];
  const track = model.tracks.find((candidate) => candidate.id === id);
  const line = track && timelinesOf(model).get(track);
  if (!line) return undefined;
  const time = Number(ts) + line.track.source.shift;
  const index = firstAbove(line.start, time - 1) + Number(twin);
  return line.start[index] === time ? { line, index } : undefined;
}

/**
 * Calls `visit` for each span whose label is flagged in `wanted`.
 * @param {Model} model
 * @param {Uint8Array} wanted
 * @param {(line: Timeline, index: number) => void} visit
 */
export function eachMatch(model, wanted, visit) {
  for (const line of timelinesOf(model).values())
    for (let i = 0; i < line.count; i++) if (wanted[line.label[i]]) visit(line, i);
}

/**
 * Time by name within a range, counting only the part of each span inside it.
 * @param {Iterable<Timeline>} lines
 * @param {number} from
 * @param {number} to
 */
export function measureRange(lines, from, to) {
  /** @type {Map<string, {name: string, kind?: string, activity?: string, count: number, total: number, self: number, max: number}>} */
  const names = new Map();
  const folded = { count: 0, busy: 0 };
  for (const line of lines) {
    /** @type {{row: {self: number, name: string}, end: number}[]} */
    const open = [];
    const { kind } = line.track;
    for (let i = 0, last = firstAbove(line.start, to); i < last; i++) {
      const end = line.start[i] + line.dur[i];
      const { name, activity, open: unfinished } = line.labelOf(i);
      if (end < from || unfinished) continue;
      const inside = Math.min(end, to) - Math.max(line.start[i], from);
      const row = entry(names, `${kind} ${name}`, () => ({
        name,
        kind,
        activity,
        count: 0,
        total: 0,
        self: 0,
        max: 0,
      }));
      while (open.length && open[open.length - 1].end <= line.start[i]) open.pop();
      if (open.length) open[open.length - 1].row.self -= inside;
      if (!open.some((outer) => outer.row === row)) row.total += inside;
      row.count++;
      row.self += inside;
      row.max = Math.max(row.max, line.dur[i]);
      open.push({ row, end });
    }
    const density = line.folded;
    density?.count.forEach((count, bucket) => {
      const start = density.start + bucket * density.width;
      const share =
        Math.max(0, Math.min(to, start + density.width) - Math.max(from, start)) / density.width;
      folded.count += count * share;
      folded.busy += density.busy[bucket] * share;
    });
  }
  return { rows: [...names.values()], folded };
}
