// The pipeline view, on two pipelines of two stages: 2 steps of 4 microbatches, and rank 3 is slow.
import assert from "node:assert/strict";
import { pageTest, report } from "./harness.js";

const generator = new URL("../training_run.py", import.meta.url).pathname;
const run = report(
  `python3 '${generator}' gloo training --shape 2 2 1 --slow 3 && tl-report training`,
);
const LANES = "Passes and messages";

pageTest(
  "the pipeline view shows one step of one pipeline",
  run,
  { fragment: "view=pipeline" },
  async (ui) => {
    assert.match(await ui.text(".sentences"), /^rank3 is the straggler/);
    assert.match(await ui.text(`[aria-label="${LANES}"] .note`), /^32 arrows/);
    await ui.choose("Step", "2");
    await ui.choose("Pipeline group", "training 1");
    assert.match(await ui.text(`[aria-label="${LANES}"] .note`), /^8 arrows/);
    const labels = (await ui.texts(LANES)).filter((text) => /^(rank|F|B)\d$/.test(text));
    assert.equal(labels.join(" "), "rank1 F0 F1 B0 F2 B1 F3 B2 B3 rank3 F0 B0 F1 B1 F2 B2 F3 B3");
    assert.match(
      await ui.tip(await ui.find(LANES, "B0", 1)),
      /Backward pass of microbatch 0[^]*6.00 ms/,
    );
    assert.ok((await ui.texts("Traffic")).includes("8.00 KiB"));
    await ui.press("Zoom in");
    const zoomed = await ui.texts(LANES);
    assert.ok(await ui.state("lanes"));
    await ui.act(() => ui.page.reload().then(() => ui.canvas(LANES).waitFor()));
    assert.deepEqual(await ui.texts(LANES), zoomed);
  },
);

const busierFlows = `seq 11000 | jq -c '{type: "flow_stat", name: "op\\(.)", from_source: "crowded/rank0",
  to_source: "crowded/rank0", count: 9000, total: 0, min: 0, max: 0}'`;

pageTest(
  "traffic is whole, however many operators send it and however busy other flows are",
  report(`python3 '${generator}' ascend-json crowded --shape 2 1 1 --steps 24 --microbatches 256 &&
    { tl-decode crowded; ${busierFlows}; } | tl-render-html --detail 10`),
  { fragment: "view=pipeline" },
  async (ui) => {
    const cells = (await ui.texts("Traffic")).filter((text) => text.endsWith("B"));
    assert.deepEqual(cells, ["6.00 MiB", "6.00 MiB"]); // 24 * 256 messages of 1 KiB each way
    assert.match(await ui.text(".toolbar .note"), /arrows of 10 of 12,288 messages/);
  },
);

pageTest(
  "passes are drawn where the device ran them, and missing arrows are owned up to",
  report(`python3 '${generator}' nccl device --shape 2 1 1 && tl-report device --detail 10`),
  { fragment: "view=pipeline" },
  async (ui) => {
    assert.match(await ui.text(".toolbar .note"), /arrows of 10 of 16 messages/);
    assert.match(
      await ui.tip(await ui.find(LANES, "B0", 1)),
      /On the device\s*2.00 ms\s*On the host\s*500/,
    );
  },
);

// In microseconds: a pass of 1,000 that waits for its input until 800, and ten sends open all along.
const waitingPass = [
  ["ProfilerStep#1", 0, 1000],
  ["gloo:recv", 0, 800],
  ["PP:1F0", 0, 1000],
  ...Array.from({ length: 10 }, () => ["gloo:send", 0, 1000]),
].map(([name, ts, dur]) => ({ ph: "X", cat: "user_annotation", name, ts, dur, pid: 1, tid: 1 }));

pageTest(
  "only work and waiting are drawn in full colour",
  report("tl-decode | tl-render-html", {
    input: JSON.stringify({ distributedInfo: { rank: 1 }, traceEvents: waitingPass }),
  }),
  { fragment: "view=pipeline" },
  async (ui) => {
    const [passes, calls] = [await ui.find(LANES, "FP/BP"), await ui.find(LANES, "P2P")];
    const isFaint = (share, { y }) =>
      ui.canvas(LANES).evaluate(
        (canvas, [share, y]) => {
          const down = (y - canvas.getBoundingClientRect().top) * devicePixelRatio;
          const pixel = new OffscreenCanvas(1, 1).getContext("2d");
          pixel.drawImage(canvas, -Math.round(share * canvas.width), -Math.round(down));
          return Math.min(...pixel.getImageData(0, 0, 1, 1).data) > 220;
        },
        [share, y],
      );
    assert.deepEqual([await isFaint(0.5, passes), await isFaint(0.5, calls)], [true, false]);
    assert.deepEqual([await isFaint(0.96, passes), await isFaint(0.96, calls)], [false, true]);
  },
);
