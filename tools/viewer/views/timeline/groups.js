// Arranges the tracks into a tree: processors first, then a group for each process, busiest first.

/** @import { Model, Row, Source, Track } from "../../model/types.js" */
/** @import { Timeline } from "../../model/spans.js" */
import { groupBy, hashText, naturalOrder, sum } from "../../model/collections.js";
import { placeName, sourceOrder, sourceWord, trackName } from "../../model/names.js";
import { runsByThread } from "../../model/runs.js";
import { timelinesOf } from "../../model/spans.js";
import { showCount, showTime } from "../../ui/format.js";

/**
 * A group, a track of spans, or a counter.
 * @typedef {object} Item
 * @property {string} id
 * @property {string} name
 * @property {string} [note]
 * @property {Item} [parent]
 * @property {Item[]} [children]
 * @property {boolean} [open] unless the reader has toggled it
 * @property {Row[]} [loads] a group's summary
 * @property {Track} [track]
 * @property {Timeline} [line]
 * @property {Row} [series]
 */
/** @typedef {Item & {track: Track, busy: number}} Leaf */

/** More of one kind than this get a group of their own, closed. */
const FEW = 4;
/** Groups start open until about this many tracks show. */
const TRACKS_AT_FIRST = 40;
/** The tiers of groups, from the top. */
const [PROCESSORS, GLOBAL, PROCESSES, INCIDENTAL] = [0, 1, 2, 3];
const KIND_ORDER = ["cpu", "thread", "device", "process", "async", "counter"];

/** @type {(key: string, name: string, children: Item[], more?: Partial<Item>) => Item} */
function makeGroup(key, name, children, more) {
  const group = { id: hashText(key).toString(36), name, children, ...more };
  for (const child of children) child.parent = group;
  return group;
}

/** Holds only time that is counted elsewhere, such as clang's totals. @param {Item} item */
const isDerived = ({ line }) =>
  !!line?.count && line.label.every((label) => line.labels[label].activity === "derived");

/** @param {Leaf} leaf */
const isIncidental = (leaf) => isDerived(leaf) || leaf.track.kind === "process";

/** @type {(a: Leaf, b: Leaf) => number} */
function leafOrder(a, b) {
  const [first, second] = [a.track, b.track];
  const isMain = (/** @type {Track} */ track) =>
    Number(track.tid !== undefined && track.tid === track.pid);
  return (
    KIND_ORDER.indexOf(first.kind ?? "") - KIND_ORDER.indexOf(second.kind ?? "") ||
    isMain(second) - isMain(first) ||
    b.busy - a.busy ||
    naturalOrder(a.name, b.name) ||
    Number(!a.line?.originals) - Number(!b.line?.originals) ||
    (first.lane ?? 0) - (second.lane ?? 0)
  );
}

/** @param {Model} model */
function makeLeaves(model) {
  // A thread's further lanes stay beside it.
  const threadKey = (/** @type {Track} */ track) => `${track.source.id} ${track.pid} ${track.tid}`;
  const threads = model
    .rows("tracks")
    .filter(({ track }) => track.tid !== undefined && !track.lane && track.kind !== "async");
  const busy = new Map(threads.map((row) => [threadKey(row.track), row.busy]));
  /** @type {(track: Track, content: Partial<Item>) => Leaf} */
  const leaf = (track, content) => ({
    id: track.id,
    name: trackName(track),
    track,
    busy: busy.get(threadKey(track)) ?? 0,
    ...content,
  });
  const runs = runsByThread(model);
  for (const line of runs)
    busy.set(
      threadKey(line.track),
      sum(line.dur, (dur) => dur),
    );
  return [
    ...runs.map((line) => leaf(line.track, { line, note: "on CPU" })),
    ...[...timelinesOf(model).values()].map((line) => leaf(line.track, { line })),
    ...model
      .rows("series")
      .filter((series) => series.track && series.ts)
      .map((series) => leaf(series.track, { series })),
  ].sort(leafOrder);
}

/** Moves the many tracks that `belongs` picks into a closed group. @type {(key: string, name: string, items: Item[], belongs: (track: Track, item: Item) => boolean, few?: number) => Item[]} */
function tuck(key, name, items, belongs, few = FEW) {
  const tucked = new Set(items.filter((item) => item.track && belongs(item.track, item)));
  if (tucked.size <= few || tucked.size === items.length) return items;
  return [
    ...items.filter((item) => !tucked.has(item)),
    makeGroup(`${key} ${name}`, name, [...tucked], { note: showCount(tucked.size) }),
  ];
}

/** @type {(model: Model, key: string, leaves: Leaf[], loads: Row[]) => Item} */
function processorGroup(model, key, leaves, loads) {
  const title = (/** @type {Leaf} */ { track }) => track.name ?? "";
  /** @type {Item[]} */
  let items = leaves.sort(
    (a, b) => naturalOrder(title(a), title(b)) || (a.track.cpu ?? 0) - (b.track.cpu ?? 0),
  );
  items = tuck(key, "Idle states", items, (track) => track.name === "cpu_idle", 0);
  items = tuck(
    key,
    "Other CPU counters",
    items,
    (track) => track.kind === "counter" && track.name !== "cpu_frequency",
    0,
  );
  const source = model.counts.sources > 1 ? `${leaves[0].track.source.label} / ` : "";
  return makeGroup(key, `${source}CPUs`, items, { loads, open: true });
}

/** @type {(model: Model, key: string, leaves: Leaf[], loads: Row[]) => Item} */
function processGroup(model, key, leaves, loads) {
  const { track } = leaves.find((leaf) => leaf.track.process) ?? leaves[0];
  const total = sum(loads, (load) => load.total);
  const homeless = leaves.some((leaf) => leaf.track.tid !== undefined);
  const name =
    model.counts.sources > 1 || track.pid !== undefined
      ? placeName(model, track)
      : homeless
        ? "Other threads"
        : "Global";
  let items = tuck(key, "Async", leaves, ({ kind }) => kind === "async");
  items = tuck(key, "Totals", items, (_, item) => isDerived(item));
  items = tuck(key, "Counters", items, ({ kind }) => kind === "counter");
  return makeGroup(key, name, items, {
    loads,
    note: total ? showTime(total) : undefined,
  });
}

/** @typedef {{item: Item, source: Source, tier: number, total: number}} Ranked a group at the top level */

/** @type {(leaves: Leaf[], isGlobal: boolean) => number} */
function tierOf(leaves, isGlobal) {
  if (leaves[0].track.cpu !== undefined) return PROCESSORS;
  if (leaves.every(isIncidental)) return INCIDENTAL;
  return isGlobal ? GLOBAL : PROCESSES;
}

/** @type {(model: Model, ranked: Ranked[]) => void} */
function rank(model, ranked) {
  const bySource = sourceWord(model) !== "source";
  ranked.sort(
    (a, b) =>
      Number(a.tier === INCIDENTAL) - Number(b.tier === INCIDENTAL) ||
      (bySource ? sourceOrder(a.source, b.source) : 0) ||
      a.tier - b.tier ||
      b.total - a.total ||
      naturalOrder(a.item.name, b.item.name),
  );
}

/** @type {(ranked: Ranked[], scheduled: boolean) => void} */
function openFirst(ranked, scheduled) {
  let room = TRACKS_AT_FIRST;
  for (const { item, tier } of ranked) {
    const size = item.children?.length ?? 1;
    item.open ??= room === TRACKS_AT_FIRST || (!scheduled && tier < INCIDENTAL && size <= room);
    room -= size;
  }
  if (ranked.length === 1)
    for (const child of ranked[0].item.children ?? []) child.open ??= child.name === "Async";
}

/** @param {Model} model */
export function buildGroups(model) {
  const scheduled = model.rows("loads").some((load) => load.kind === "scheduled");
  /** @param {Row} owner a track or a load */
  const keyOf = ({ source, cpu, pid, tid, busy }) => {
    const global =
      (scheduled || model.counts.sources === 1) && pid === undefined && tid === undefined && !busy;
    return `${source?.id} ${cpu !== undefined ? "cpus" : global ? "global" : `pid ${pid}`}`;
  };
  const loadsByKey = groupBy(model.rows("loads"), keyOf);
  const all = makeLeaves(model);
  // A thread or two have room for all their levels.
  const working = all.filter((leaf) => leaf.line && !isIncidental(leaf));
  for (const leaf of working) leaf.open = working.length <= 2;
  const leavesByKey = groupBy(all, (leaf) => keyOf(leaf.track));
  const ranked = [...leavesByKey].map(([key, leaves]) => {
    const { cpu, pid, source } = leaves[0].track;
    const loads = (loadsByKey.get(key) ?? []).filter(
      ({ kind }) => cpu !== undefined || (kind === "scheduled") === scheduled,
    );
    const lone = leaves.length === 1 && pid === undefined && leaves[0].track.kind === "thread";
    const item = lone
      ? leaves[0]
      : cpu === undefined
        ? processGroup(model, key, leaves, loads)
        : processorGroup(model, key, leaves, loads);
    const tier = tierOf(leaves, key.endsWith(" global") && (scheduled || !model.counts.spans));
    // Where nothing ran, counters that move come first.
    const moving = sum(
      leaves,
      ({ series }) => series && (series.max - series.min) / (Math.abs(series.max) + 1),
    );
    return { item, source, tier, total: sum(loads, (load) => load.total) || moving };
  });
  // A process that only ran on CPUs still has its summary.
  for (const [key, loads] of loadsByKey)
    if (!leavesByKey.has(key) && loads[0].kind === "scheduled" && loads[0].pid !== undefined) {
      const [{ source, total }] = loads;
      ranked.push({
        item: makeGroup(key, placeName(model, loads[0]), [], { loads, note: showTime(total) }),
        source,
        tier: PROCESSES,
        total,
      });
    }
  rank(model, ranked);
  openFirst(ranked, scheduled);
  return ranked.map(({ item }) => item);
}
