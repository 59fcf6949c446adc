// Load over time, from the buckets of `overview` records.

/** @import { Model, Row } from "./types.js" */
import { derived } from "./collections.js";

/**
 * The mean number of busy threads in each of `count` equal parts of a time range.
 * @param {Row[]} loads
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function sampleLoad(loads, from, to, count) {
  const samples = new Float32Array(count);
  const scale = count / (to - from);
  for (const { source, start, width, busy } of loads) {
    const origin = start + source.shift - from;
    for (let bucket = Math.max(0, Math.floor(-origin / width)); bucket < busy.length; bucket++) {
      const left = (origin + bucket * width) * scale;
      const right = Math.min(left + width * scale, count);
      if (left >= count) break;
      if (!busy[bucket]) continue;
      for (let at = Math.max(0, Math.floor(left)); at < right; at++)
        samples[at] += (busy[bucket] / width) * (Math.min(right, at + 1) - Math.max(left, at));
    }
  }
  return samples;
}

/** @type {(model: Model, kind: string) => Row[]} */
export const loadsOf = (model, kind) =>
  model.rows("loads").filter((row) => row.kind === kind && row.total);

/** The loads that add up to the whole recording's, and what they count. */
export const wholeLoad = derived((model) => {
  const cpus = loadsOf(model, "cpu");
  if (cpus.length) return { loads: cpus, of: "CPUs" };
  const devices = loadsOf(model, "device");
  return {
    loads: [...loadsOf(model, "thread"), ...devices],
    of: devices.length ? "threads and streams" : "threads",
  };
});

/** What busy time is a share of; 0 if a filter has left only part of the work. @param {Model} model */
export const recordingLength = (model) =>
  model.rows("filters").length ? 0 : model.end - model.start;
