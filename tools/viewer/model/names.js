// What things are called on the page.

/** @import { Label, Model, Row, Source, Track } from "./types.js" */
import { derived, naturalOrder } from "./collections.js";

/** @type {(word: string, name?: string, id?: number | string) => string} */
function named(word, name, id) {
  if (name)
    return id === undefined || name === String(id) || name.split(/\D+/).includes(String(id))
      ? name
      : `${name} (${id})`;
  return typeof id === "number" ? `${word} ${id}` : (id ?? "");
}

/** @type {(name: string | undefined) => string} */
export const spanName = (name) => name || "(unnamed)";

/** Of an open span. @param {Label} label */
export const openState = ({ running }) => (running ? "still running" : "never ended");

/** @type {(owner: Row) => string} of a track, load or statistic */
export const processName = (owner) => named("Process", owner.process, owner.pid);

/** With its source, if there are several. @type {(model: Model, owner: Row) => string} */
export function placeName(model, owner) {
  const process = processName(owner);
  if (!process) return owner.source?.label ?? "";
  return model.counts.sources > 1 ? `${owner.source?.label} / ${process}` : process;
}

/** Of a process's time on CPUs. @type {(model: Model, row: Row) => string} */
export const scheduledName = (model, row) =>
  row.pid === undefined ? "Threads of no known process" : placeName(model, row);

/** Within its process. @param {Track} track */
export function trackName(track) {
  const thread = named(track.kind === "device" ? "Stream" : "Thread", track.thread, track.tid);
  const cpu = track.cpu === undefined ? "" : `CPU ${track.cpu}`;
  const name = cpu ? track.name?.replace(/^cpu_/, "") : track.name;
  const whole = [thread, cpu, name].filter(Boolean).join(cpu ? " " : " · ");
  if (whole) return whole;
  if (track.kind === "process") return track.pid === undefined ? "Global events" : "Process events";
  return track.kind === "async" ? "Async" : track.source.label || "Spans";
}

/** @type {(a: Source, b: Source) => number} */
export const sourceOrder = (a, b) =>
  naturalOrder(a.run ?? "", b.run ?? "") ||
  (a.rank ?? 0) - (b.rank ?? 0) ||
  naturalOrder(a.label, b.label);

/** "worker", "rank" or "source", as the sources call themselves. */
export const sourceWord = derived(
  ({ sources }) =>
    ["worker", "rank"].find(
      (word) => sources.length && sources.every(({ label }) => label.includes(word)),
    ) ?? "source",
);

/** @param {Model} model */
export function reportTitle({ sources }) {
  const runs = [...new Set(sources.map((source) => source.run?.split("/").pop()))]
    .filter(Boolean)
    .sort();
  if (sources.length === 1) return [...runs, sources[0].label].join(" / ");
  return runs.length > 3 ? `${runs.length} runs` : runs.join(", ") || "Trace report";
}

const processesByPid = derived(
  (model) => new Map(model.rows("processes").map((row) => [`${row.source?.id} ${row.pid}`, row])),
);

/** The process of a task that ran on a CPU. @type {(model: Model, source: Source, pid?: number | string) => {name?: string, label: string} | undefined} */
export function scheduledProcess(model, source, pid) {
  const name = processesByPid(model).get(`${source.id} ${pid}`)?.process;
  return pid === undefined ? undefined : { name, label: processName({ process: name, pid }) };
}
