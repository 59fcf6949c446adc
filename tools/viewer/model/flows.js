// Flows, tied to the spans at their ends.

/** @import { Model, Row, Track } from "./types.js" */
/** @import { Span, Timeline } from "./spans.js" */
import { derived, entry } from "./collections.js";
import { timelinesOf } from "./spans.js";

/** @typedef {{line: Timeline, index: number, time: number, name?: string}} FlowEnd index -1: no span */
/** @typedef {{from: FlowEnd, to: FlowEnd, row: Row}} Flow */

const LONGEST_CHAIN = 2000;

/** @param {Span} span */
const numberOf = ({ line, index }) => line.firstNumber + index;

export const flowsOf = derived((model) => {
  const lines = timelinesOf(model);
  /** @type {(track: Track, ts: number, name?: string) => FlowEnd | undefined} */
  const bind = (track, ts, name) => {
    const line = lines.get(track);
    if (!line) return undefined;
    const time = ts + track.source.shift;
    return { line, time, name, index: line.bind(time, name) };
  };
  /** @type {Flow[]} */
  const all = [];
  /** @type {Record<"from" | "to", Map<number, Flow[]>>} */
  const bySpan = { from: new Map(), to: new Map() };
  for (const row of model.rows("flows")) {
    const from = bind(row.from_track, row.from_ts, row.from_name);
    const to = bind(row.to_track, row.to_ts, row.to_name);
    if (!from || !to) continue;
    // A receive that was posted early gets its message when it ends.
    if (to.time < from.time) to.time = from.time + Math.max(0, row.latency ?? 0);
    const flow = { from, to, row };
    all.push(flow);
    if (from.index >= 0) entry(bySpan.from, numberOf(from), () => []).push(flow);
    if (to.index >= 0) entry(bySpan.to, numberOf(to), () => []).push(flow);
  }
  return { all, bySpan };
});

/** The flows whose `end` is at `span`. @type {(model: Model, span: Span, end: "from" | "to") => Flow[]} */
export const flowsAt = (model, span, end) => flowsOf(model).bySpan[end].get(numberOf(span)) ?? [];

/** All that lead to `span` and all that follow from it, nearest first. @type {(model: Model, span: Span) => Flow[]} */
export function chainOf(model, span) {
  /** @type {(near: "from" | "to", far: "from" | "to") => Flow[]} */
  const follow = (near, far) => {
    const found = new Set(flowsAt(model, span, near));
    for (const flow of found)
      if (found.size < LONGEST_CHAIN && flow[far].index >= 0)
        for (const next of flowsAt(model, flow[far], near)) found.add(next);
    return [...found];
  };
  return [...follow("to", "from"), ...follow("from", "to")];
}
