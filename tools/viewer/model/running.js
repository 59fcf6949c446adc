// On a live page, the spans that have not ended yet join the end of their track's timeline.

/** @import { Model } from "./types.js" */
import { groupBy } from "./collections.js";

/** A listener writes nothing that starts after an open span, so these come last. @param {Model} model */
export function addRunningSpans(model) {
  const timelines = model.rows("timelines");
  const running = model.rows("running").filter((span) => span.track);
  for (const [track, spans] of groupBy(running, (span) => span.track)) {
    spans.sort((a, b) => a.depth - b.depth);
    const first = spans[0].ts;
    let row = timelines.find((each) => each.track === track);
    if (!row) timelines.push((row = { track, count: 0, first, last: first }));
    row.spans ??= [];
    let previous = 0;
    for (let at = 0; at < row.spans.length; at += 5) previous += row.spans[at];
    for (const [i, { ts, dur, depth, name, node, activity }] of spans.entries()) {
      const label = { name: name ?? node?.name ?? "", node, activity, open: true, running: true };
      const inChild = spans[i + 1]?.dur ?? 0;
      row.spans.push(ts - previous, dur, inChild, depth, model.labels.push(label) - 1);
      row.last = Math.max(row.last, ts + dur);
      previous = ts;
    }
    row.running = spans.length;
  }
}
