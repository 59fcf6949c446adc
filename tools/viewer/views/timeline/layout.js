// Turns the tree of tracks into rows with heights, following what is open, pinned and filtered.

/** @import { Item } from "./groups.js" */
/** @import { Timeline } from "../../model/spans.js" */
import { firstAbove } from "../../model/collections.js";
import { matcher } from "../../ui/controls.js";
import { state } from "../../ui/state.js";

/**
 * @typedef {object} TrackRow
 * @property {Item} item
 * @property {number} indent
 * @property {number} top
 * @property {number} height
 * @property {boolean} open a group's children show; a deep track's levels are all full size
 * @property {boolean} pinned
 */

export const RULER = 26;
export const LEVEL = 18;
export const PADDING = 3;
export const FOLDED_BAND = 6;
const GROUP = 28;
const COUNTER = 34;
const CPU_COUNTER = 22;
/** Until a track is opened, levels beyond these are thin, and those beyond the thin ones hidden. */
const FULL_LEVELS = 8;
const THIN_LEVELS = 24;
const THIN_LEVEL = 2;

/** @param {Timeline} line */
export const isDeep = (line) => line.depths > FULL_LEVELS + 2;

/** @type {(row: TrackRow) => number} */
const fullLevels = ({ item: { line }, open }) =>
  line && isDeep(line) && !open ? FULL_LEVELS : (line?.depths ?? 0);

/** @type {(row: TrackRow) => number} */
export const levelsShown = (row) =>
  Math.min(row.item.line?.depths ?? 0, fullLevels(row) + THIN_LEVELS);

/** From the top of the row. @type {(row: TrackRow, depth: number) => number} */
export function levelTop(row, depth) {
  const full = Math.min(depth, fullLevels(row));
  return PADDING + full * LEVEL + (Math.min(depth, levelsShown(row)) - full) * THIN_LEVEL;
}

/** @type {(row: TrackRow, depth: number) => number} */
export const levelHeight = (row, depth) => (depth < fullLevels(row) ? LEVEL - 1 : THIN_LEVEL);

/** @type {(row: TrackRow, y: number) => number} */
export function depthAt(row, y) {
  const beyond = y - PADDING - fullLevels(row) * LEVEL;
  return beyond < 0
    ? Math.max(0, Math.floor((y - PADDING) / LEVEL))
    : fullLevels(row) + Math.floor(beyond / THIN_LEVEL);
}

/** @param {TrackRow} row */
function heightOf(row) {
  const { line, series } = row.item;
  if (line) return levelTop(row, line.depths) + PADDING + (line.row.density ? FOLDED_BAND : 0);
  if (!series) return GROUP;
  return series.track.cpu === undefined ? COUNTER : CPU_COUNTER;
}

/** @type {(items: Item[]) => Item[]} */
export const allItems = (items) =>
  items.flatMap((item) => [item, ...allItems(item.children ?? [])]);

export class Layout {
  /** @type {TrackRow[]} */
  rows = [];
  /** @type {Map<Item, TrackRow>} */
  #rowOfItem = new Map();
  height = 0;
  pinnedHeight = 0;

  /** @param {Item[]} groups */
  constructor(groups) {
    const pins = new Set(state.list("pins"));
    const toggled = new Set(state.list("toggled"));
    const filtering = !!state.get("tracks");
    const matches = matcher("tracks");
    /** @type {(item: Item) => boolean} */
    const passes = (item) =>
      matches(item.track?.label ?? "") || matches(item.name) || !!item.children?.some(passes);
    /** @type {(item: Item, indent: number, pinned: boolean, wanted: boolean) => void} */
    const add = (item, indent, pinned, wanted) => {
      if (!pinned && (pins.has(item.id) || !(wanted || passes(item)))) return;
      const open = (!!item.open || (filtering && !!item.children)) !== toggled.has(item.id);
      const row = { item, indent, pinned, open, top: this.height, height: 0 };
      this.height += row.height = heightOf(row);
      this.rows.push(row);
      this.#rowOfItem.set(item, row);
      if (open)
        for (const child of item.children ?? [])
          add(child, indent + 1, false, wanted || matches(item.name));
    };
    if (pins.size)
      for (const item of allItems(groups)) if (pins.has(item.id)) add(item, 0, true, true);
    this.pinnedHeight = this.height;
    for (const group of groups) add(group, 0, false, !filtering);
    this.tops = Float64Array.from(this.rows, (row) => row.top);
  }

  /** The rows that reach into a stretch of the whole height. @type {(top: number, bottom: number) => TrackRow[]} */
  between = (top, bottom) =>
    this.rows
      .slice(Math.max(0, firstAbove(this.tops, top) - 1), firstAbove(this.tops, bottom))
      .filter((row) => row.top + row.height > top);

  /** The row of `item`, or of the closed group that holds it. @type {(item?: Item) => TrackRow | undefined} */
  rowOf = (item) => item && (this.#rowOfItem.get(item) ?? this.rowOf(item.parent));
}
