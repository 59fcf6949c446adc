// Inputs whose figures can be worked out by hand.
import { ndjson } from "./harness.js";

/** Times are milliseconds. */
export const slice = (name, tid, start, length, more) => ({
  ph: "X",
  name,
  pid: 1,
  tid,
  ts: start * 1000,
  dur: length * 1000,
  ...more,
});

const named = (name, tid, value) => ({ ph: "M", name, pid: 1, tid, args: { name: value } });
const flow = (ph, tid, time) => ({
  ph,
  name: "job",
  cat: "job",
  id: 1,
  pid: 1,
  tid,
  ts: time * 1000,
  bp: "e",
});

/** 100 ms on two threads, with a counter, and a flow through parse, compress and upload. */
export const twoThreads = (rename = (name) => name) =>
  JSON.stringify([
    named("process_name", 1, rename("server")),
    named("thread_name", 1, rename("main")),
    named("thread_name", 2, rename("helper")),
    slice(rename("request"), 1, 0, 100),
    slice(rename("parse"), 1, 10, 20, {
      args: { [rename("file")]: rename("a.txt"), size: { lines: 12 } },
    }),
    slice(rename("parse"), 1, 40, 10),
    slice(rename("upload"), 1, 80, 15),
    slice(rename("compress"), 2, 35, 40),
    slice(rename("parse"), 2, 50, 8),
    { ph: "C", name: rename("queue"), pid: 1, ts: 0, args: { depth: 3 } },
    { ph: "C", name: rename("queue"), pid: 1, ts: 50000, args: { depth: 7 } },
    flow("s", 1, 15),
    flow("t", 2, 36),
    flow("f", 1, 81),
  ]);

/** Read -> Loop(Join) -> Write, and Idle beside them, on two workers. Join takes 10 and 30 ms. */
export function dataflow(rename = (name) => name) {
  const records = [{ type: "stream", version: 1 }];
  for (const rank of [0, 1]) {
    const [source, track] = [`run/worker${rank}`, `t${rank}`];
    const node = (id, parent, kind = "operator") => ({
      type: "node",
      source,
      node: id,
      parent,
      kind,
      name: rename(id),
      path: rename(id),
    });
    const edge = (from, to) => ({
      type: "edge",
      source,
      edge: from + to,
      from,
      to,
      from_port: 0,
      to_port: 0,
    });
    const span = (id, ts, ms) => ({
      type: "span",
      track,
      ts: ts * 1e6,
      dur: ms * 1e6,
      self: ms * 1e6,
      depth: 0,
      node: id,
    });
    const end = (role) => ({
      type: "endpoint",
      track,
      ts: 1e6,
      dur: 0,
      role,
      key: `k${rank}`,
      edge: "ReadLoop",
      records: 600,
    });
    const batch = (ms, length, size) => ({
      type: "arrange",
      track,
      node: "Join",
      ts: ms * 1e6,
      event: "batch",
      length,
      size,
    });
    records.push(
      { type: "source", source, run: "run", origin: "0", rank, first: 0 },
      { type: "track", track, source, kind: "thread", tid: rank, thread: `worker${rank}` },
      ...[
        node("Flow", undefined, "dataflow"),
        node("Read", "Flow"),
        node("Loop", "Flow", "scope"),
        node("Join", "Loop"),
        node("Write", "Flow"),
        node("Idle", "Flow"),
      ],
      ...[edge("Read", "Loop"), edge("Loop", "Join"), edge("Join", "Loop"), edge("Loop", "Write")],
      ...[
        span("Read", 0, 2),
        end("send"),
        end("recv"),
        span("Join", 2, rank ? 30 : 10),
        batch(3, 100, 100),
        batch(4, 50, 150),
        span("Write", 40, 1),
      ],
      { type: "end", source, complete: true, first: 0, last: 41e6 },
    );
  }
  return ndjson([...records, { type: "stream_end", complete: true }]);
}
