// Puts every source on page time. Sources of one run that were recorded at about the same time
// form a session and keep their distances. Each session starts at 0.

/** @import { Model, Source } from "./types.js" */
import { groupBy } from "./collections.js";

/** A pause this many times longer than the recordings around it means unrelated clocks. */
const LONGEST_PAUSE = 20;

/** @typedef {{first: number, last: number}} Extent */

/** @type {(extents: Map<Source, Extent>, source?: Source, first?: number, last?: number) => void} */
function extend(extents, source, first, last) {
  if (!source || first === undefined || last === undefined) return;
  const known = extents.get(source) ?? { first, last };
  extents.set(source, { first: Math.min(known.first, first), last: Math.max(known.last, last) });
}

/** The times of what each source has to draw. @param {Model} model */
function drawnExtents(model) {
  /** @type {Map<Source, Extent>} */
  const extents = new Map();
  for (const row of model.rows("timelines")) extend(extents, row.track.source, row.first, row.last);
  for (const row of model.rows("series"))
    extend(extents, row.track?.source ?? row.source, row.ts?.[0], row.ts?.at(-1));
  return extents;
}

/**
 * @param {Model} model
 * @param {Source[]} sources of one run
 * @param {Map<Source, Extent>} drawn
 * @param {Map<Source, number>} offsets
 */
function alignRun(model, sources, drawn, offsets) {
  const base = BigInt(sources[0].origin);
  const placed = sources.map((source) => {
    source.first ??= drawn.get(source)?.first;
    source.last ??= drawn.get(source)?.last;
    const shift = Number(BigInt(source.origin) - base) + (offsets.get(source) ?? 0);
    return {
      source,
      shift,
      first: (source.first ?? NaN) + shift,
      last: (source.last ?? NaN) + shift,
    };
  });
  let session = { first: -Infinity, last: -Infinity };
  const timed = placed.filter(({ first, last }) => last >= first);
  for (const { source, shift, first, last } of timed.sort((a, b) => a.first - b.first)) {
    const length = Math.max(session.last - session.first, last - first);
    if (!(first - session.last <= LONGEST_PAUSE * length)) {
      session = { first, last };
      model.sessions++;
    }
    session.last = Math.max(session.last, last);
    source.shift = shift - session.first;
    source.session = model.sessions;
  }
}

/** @param {Model} model */
export function alignClocks(model) {
  const drawn = drawnExtents(model);
  const offsets = new Map(model.rows("clocks").map((row) => [row.source, row.offset]));
  for (const sources of groupBy(model.sources, (source) => source.run).values())
    alignRun(model, sources, drawn, offsets);
  const whole = !model.excerpt && !model.rows("filters").length;
  for (const source of whole ? drawn.keys() : []) extend(drawn, source, source.first, source.last);
  let start = Infinity;
  for (const [source, { first, last }] of drawn) {
    start = Math.min(start, first + source.shift);
    model.end = Math.max(model.end, last + source.shift);
  }
  model.start = drawn.size ? start : 0;
  // Spans that overlap a filter's window are kept whole, but the window is what was asked for.
  for (const { from, to } of model.rows("filters")) {
    model.start = Math.max(model.start, from ?? -Infinity);
    model.end = Math.min(model.end, to ?? Infinity);
  }
  model.end = Math.max(model.end, model.start + 1);
}
