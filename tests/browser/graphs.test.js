// The flame graph and the program's graph.
import assert from "node:assert/strict";
import { pageTest, report, save } from "./harness.js";
import { dataflow, twoThreads } from "./inputs.js";

const small = report(`tl-decode ${save(twoThreads(), "small.json")} | tl-render-html`);
const [F, G] = ["Flame graph", "Graph"];
const pairs = async (ui) => (await ui.texts(F)).join(" ");

pageTest(
  "the flame graph goes down or up, for all threads or one",
  small,
  { fragment: "view=flame" },
  async (ui) => {
    assert.match(
      await pairs(ui),
      /^All 140 ms request 100 ms compress 40.0 ms parse 30.0 ms upload 15.0 ms parse/,
    );
    await ui.type("Search calls", "parse");
    assert.equal(await ui.text("[role=status]"), "38.0 ms (27.1%) in matches");
    await ui.click(await ui.find(F, "compress"));
    assert.equal(await pairs(ui), "All 140 ms compress 40.0 ms parse 8.00 ms");
    await ui.press("Bottom-up");
    assert.match(
      await pairs(ui),
      /^All 140 ms request 55.0 ms parse 38.0 ms compress 32.0 ms upload 15.0 ms request 30.0 ms/,
    );
    await ui.choose("Thread", { index: 2 });
    assert.equal(await pairs(ui), "All 40.0 ms compress 32.0 ms parse 8.00 ms compress 8.00 ms");
  },
);

const program = report("tl-render-html", { input: dataflow() });
const graph = { fragment: "view=graph" };
/** What is written under a node's name. */
const caption = async (ui, name) => (await ui.texts(G)).find((_, i, all) => all[i - 1] === name);

pageTest("the graph shows each metric, for all workers or one", program, graph, async (ui) => {
  assert.equal(await caption(ui, "Join"), "40.0 ms");
  await ui.find(G, "1,200");
  assert.match(await ui.text(".status"), /Time: 0\s40.0 ms/);
  assert.match(await ui.tip(await ui.find(G, "Join")), /Skew\s1.50×, slowest on worker1/);
  assert.deepEqual((await ui.texts("Most time")).slice(0, 3), ["Join", "Loop", "40.0 ms"]);
  await ui.choose("Figures of", "worker1");
  assert.equal(await caption(ui, "Join"), "30.0 ms");
  await ui.choose("Colour by", "size");
  assert.equal(await caption(ui, "Join"), "150 records");
});

pageTest(
  "a selected operator has its workers, its size and its neighbours beyond its scope",
  program,
  graph,
  async (ui) => {
    await ui.click(await ui.find(G, "Join"));
    assert.match(
      await ui.text(".side .facts"),
      /Records\s300 summed peak[^]*Reads from\sRead\sFeeds\sWrite/,
    );
    assert.deepEqual(await ui.texts("Self time by worker"), [
      "worker0",
      "10.0 ms",
      "1×",
      "worker1",
      "30.0 ms",
      "1×",
    ]);
    await ui.canvas("Size over time").scrollIntoViewIfNeeded();
    const { x, y, width } = await ui.canvas("Size over time").boundingBox();
    assert.match(await ui.tip({ x: x + width / 2, y: y + 80 }), /worker0\s150\sworker1\s150/);
    await ui.follow("Timeline", ".side");
    assert.match(await ui.text(".panel"), /Duration\s30.0 ms[^]*worker1/);
  },
);

pageTest(
  "scopes close, a search opens them, and the graph pans and zooms",
  program,
  graph,
  async (ui) => {
    const title = await ui.find(G, "Loop");
    await ui.click({ x: title.x - 14, y: title.y });
    assert.ok(!(await ui.texts(G)).includes("Join"));
    assert.equal(await caption(ui, "Loop"), "40.0 ms");
    await ui.type("Search the graph", "joi");
    await ui.key("Enter");
    const before = await ui.find(G, "Join");
    await ui.drag({ x: 30, y: 400 }, { x: 80, y: 400 });
    assert.ok(Math.abs((await ui.find(G, "Join")).x - before.x - 50) < 1);
    const height = async () => (await ui.find(G, "Write")).y - (await ui.find(G, "Read")).y;
    const tall = await height();
    await ui.press("Zoom out");
    assert.ok(Math.abs(tall / (await height()) - 1.5) < 0.01);
  },
);

const withoutDot = report(`PATH=/nonexistent "$(command -v tl-render-html)"`, {
  input: dataflow(),
});
pageTest("without Graphviz the page says what to install", withoutDot, graph, async (ui) => {
  assert.match(await ui.text(".empty"), /graphviz/i);
});

const network = report(
  `tl-report '${new URL("../fixtures/armnn/capture.bin", import.meta.url).pathname}'`,
);

pageTest("a layer's panel has its attributes", network, { fragment: "view=graph" }, async (ui) => {
  await ui.click(await ui.find("Graph", "fc"));
  assert.match(await ui.text(".side"), /backendId\s+CpuRef/);
});
