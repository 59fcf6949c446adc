// The system view.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { ndjson, pageTest, report } from "./harness.js";

const stats = `python3 '${fileURLToPath(new URL("../dl4j_stats.py", import.meta.url))}'`;

const job = report(
  `(${stats} --start 250; ${stats} --worker x --devices 1; ${stats} --session t --updates 0) |
   tl-decode | tl-render-html`,
);

/** A source whose counters, [pid, name, first MiB, last MiB], are in bytes. */
function gauges(counters) {
  const records = counters.flatMap(([pid, name, ...values], i) => [
    { type: "track", track: `t${i}`, source: "s", kind: "counter", unit: "bytes", pid, name },
    ...values.map((mib, at) => ({
      type: "counter",
      track: `t${i}`,
      ts: at * 1e9,
      value: mib * 2 ** 20,
    })),
  ]);
  return ndjson([{ type: "source", source: "s", origin: "0" }, ...records]);
}
const phone = report("tl-render-html", {
  input: gauges([
    [undefined, "MemAvailable", 900, 700],
    [undefined, "VmallocTotal", 262144, 262144],
    ...Array.from({ length: 12 }, (_, i) => [
      [i + 1, "mem.virt", 9000 - i, 9000 - i],
      [i + 1, "mem.rss.watermark", 500, 500],
      [i + 1, "mem.rss", 10 * i, i === 2 ? 70 : 10 * i],
    ]).flat(),
  ]),
});

pageTest("each machine has its memory and facts", job, { fragment: "view=system" }, async (ui) => {
  const { x, y } = await ui.find("Memory", "50%");
  assert.match(await ui.tip({ x: x + 300, y }), /JVM\s+250 MiB of 1000 MiB \(25.0%\)/);
  assert.equal(await ui.canvas("Device memory").count(), 0);
  assert.match(await ui.text("[aria-label=Software]"), /Host\s+box/);
  await ui.press("Bytes");
  await ui.find("Memory", "JVM limit");
  await ui.choose("Machine", "box · x");
  await ui.find("Device memory", "Device 0");
  await ui.choose("Session", "t");
  assert.match(await ui.text(".cards"), /No samples[^]*Processors\s+8/);
});

pageTest(
  "processes are compared by what they use",
  phone,
  { fragment: "view=system" },
  async (ui) => {
    assert.match(await ui.text("[aria-label=Memory] .note"), /^MemAvailable$/);
    assert.deepEqual((await ui.texts("Largest")).slice(0, 2), ["Process 12", "110 MiB"]);
    assert.deepEqual(await ui.texts("Grew most"), ["Process 3", "50.0 MiB"]);
    await ui.choose("Figure", "mem.virt");
    assert.equal((await ui.texts("Largest"))[0], "Process 1");
    await ui.choose("Process", "Process 3");
    await ui.find("Memory", "mem.rss");
    assert.match(await ui.text('[aria-label="Address space"] .note'), /^mem.virt$/);
  },
);
