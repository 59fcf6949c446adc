// Open pages that follow running programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { resolve } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ndjson, pageTest, sh } from "./harness.js";

const python = (name) => `python3 '${fileURLToPath(new URL(`../${name}`, import.meta.url))}'`;

async function listen(name) {
  const file = resolve(name);
  const listener = spawn("tl-report", ["--listen", "0", "--every", "200ms", "-o", file], {
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const stop = () => listener.exitCode ?? process.kill(-listener.pid, "SIGINT");
  after(stop);
  const port = Number(String(await once(listener.stderr, "data")).match(/:(\d+)\n/)[1]);
  while (!existsSync(file)) await setTimeout(20);
  return { file, port, stop };
}

const [training, dataflow] = await Promise.all([listen("training.html"), listen("dataflow.html")]);
const hasEnded = (page) => page.locator("body:has(main):not(:has(.top .tag))").waitFor();

/** A click on a page that has begun to reload is lost, so this waits until none is due. */
async function caughtUp(page, file) {
  const revision = () => readFileSync(file, "utf8").match(/id="revision" title="(\d+)"/)[1];
  for (let seen; seen !== revision();) {
    seen = revision();
    await page
      .locator(`#revision[title="${seen}"]`)
      .waitFor({ state: "attached", timeout: 2000 })
      .catch(() => (seen = ""));
    await setTimeout(600);
  }
}

pageTest("a page follows a training job and keeps its place", training.file, {}, async (ui) => {
  const { page } = ui;
  const post = (options) =>
    sh(`${python("dl4j_stats.py")} ${options} | while read -r body; do
          curl -sf --noproxy '*' --data-binary "$body" 127.0.0.1:${training.port}; done`);
  const machine = (name) =>
    page.locator("option", { hasText: name }).waitFor({ state: "attached" });
  post("");
  await page.getByRole("link", { name: "System" }).first().waitFor();
  await caughtUp(page, training.file);
  await ui.follow("System");
  await ui.press("Bytes");
  await page.locator(".cards:visible").evaluate((cards) => (cards.scrollTop = 120));
  post("--worker second");
  await machine("second");
  assert.deepEqual([await ui.state("view"), await ui.state("scale")], ["system", "bytes"]);
  assert.equal(await page.locator(".tag", { hasText: "Live" }).count(), 1);
  training.stop();
  await hasEnded(page);
  await ui.act(() => {});
  await ui.find("Memory", "JVM limit");
  assert.equal(await page.locator(".cards:visible").evaluate((cards) => cards.scrollTop), 120);
});

const MS = 1e6;
const CLOSING_BYTES = 40;
const EVENTS = [
  [1, "Operates", 1, [0, 1], "Load"],
  [2, "Operates", 2, [0, 2], "Crunch"],
  [3, "Operates", 0, [0], "Flow"],
  [100 * MS, "Schedule", 1, 0],
  [500 * MS, "Schedule", 1, 1],
  [600 * MS, "Schedule", 2, 0],
  [9000 * MS, "Schedule", 2, 1],
];
/** A log of the first `count` events. */
function log(count) {
  sh(`${python("timely_log.py")} log.bin`, { input: ndjson(EVENTS.slice(0, count)) });
  return readFileSync("log.bin");
}

pageTest(
  "a running span is a bar; zoom and selection outlast a refresh",
  dataflow.file,
  {},
  async (ui) => {
    const { page } = ui;
    const [loaded, started, whole] = [5, 6, 7].map(log);
    const socket = connect(dataflow.port, "127.0.0.1").unref();
    socket.write("worker 0\n");
    socket.write(loaded.subarray(0, -CLOSING_BYTES));
    await page.getByRole("link", { name: "Timeline" }).first().waitFor();
    await caughtUp(page, dataflow.file);
    await ui.follow("Timeline");
    await ui.press("Zoom in");
    await ui.click(await ui.find("Timeline", "Load"));
    const view = () => Promise.all(["from", "to", "span"].map(ui.state));
    const inView = async () =>
      (await ui.texts("Timeline")).find((text) => text.endsWith("in view"));
    const before = [await view(), await inView()];
    assert.ok(before[0].every(Boolean));

    socket.write(started.subarray(loaded.length - CLOSING_BYTES, -CLOSING_BYTES));
    const draws = (text) =>
      page.waitForFunction(
        (wanted) =>
          [...document.querySelectorAll("canvas")].some(({ texts }) =>
            texts?.some((each) => each.text === wanted),
          ),
        text,
      );
    await ui.press("Show the whole recording");
    await draws("Crunch (still running)");
    await page.goBack();

    socket.end(whole.subarray(started.length - CLOSING_BYTES));
    await hasEnded(page);
    assert.deepEqual([await view(), await inView()], before);
    assert.match(await ui.text("[aria-label=Details]"), /Load[^]*400 ms/);
    await ui.press("Show the whole recording");
    await draws("Crunch");
  },
);
