// When each thread was on a CPU, gathered from the CPUs' tracks.

/** @import { Model } from "./types.js" */
/** @import { Span } from "./spans.js" */
import { entry, hashText } from "./collections.js";
import { scheduledProcess } from "./names.js";
import { Timeline, timelinesOf } from "./spans.js";

/** @type {(model: Model, key: string, spans: Span[]) => Timeline} */
function gather(model, key, spans) {
  spans.sort((a, b) => a.line.start[a.index] - b.line.start[b.index]);
  const last = spans[spans.length - 1];
  const { source } = last.line.track;
  const { pid, tid, name: thread } = last.line.labelOf(last.index);
  const process = scheduledProcess(model, source, pid);
  const label = [process?.label, `${thread} (${tid})`].filter(Boolean).join(" / ");
  const track = {
    id: hashText(key).toString(36),
    kind: "thread",
    label,
    source,
    pid,
    tid,
    thread,
    process: process?.name,
  };
  let previous = source.shift;
  const packed = spans.flatMap(({ line, index }) => {
    const distance = line.start[index] - previous;
    previous = line.start[index];
    return [distance, line.dur[index], 0, 0, line.label[index]];
  });
  const line = new Timeline(
    { track, count: spans.length, spans: packed },
    model.labels,
    -spans.length,
  );
  line.originals = spans;
  return line;
}

/** None if a CPU's spans are folded: a thread would then look idle when it ran. @param {Model} model */
export function runsByThread(model) {
  const cpus = [...timelinesOf(model).values()].filter((line) => line.track.kind === "cpu");
  /** @type {Map<string, Span[]>} */
  const threads = new Map();
  for (const line of cpus.some(({ row }) => row.folded) ? [] : cpus)
    for (let index = 0; index < line.count; index++) {
      const { pid, tid } = line.labelOf(index);
      entry(threads, `${line.track.source.id} ${pid} ${tid}`, () => []).push({ line, index });
    }
  return [...threads].map(([key, spans]) => gather(model, key, spans));
}
