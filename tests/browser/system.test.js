// The system view, and a page that follows a running job.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { pageTest, report, sh } from "./harness.js";

const stats = `python3 '${fileURLToPath(new URL("../dl4j_stats.py", import.meta.url))}'`;

const job = report(
  `(${stats} --start 250; ${stats} --worker x --devices 1; ${stats} --session t --updates 0) |
   tl-decode | tl-render-html`,
);

const live = resolve("live.html");
const listener = spawn("tl-report", ["--listen", "0", "--every", "200ms", "-o", live], {
  detached: true,
  stdio: ["ignore", "ignore", "pipe"],
});
const stop = () => listener.exitCode ?? process.kill(-listener.pid, "SIGINT");
after(stop);
const port = String(await once(listener.stderr, "data")).match(/:(\d+)\n/)[1];
while (!existsSync(live)) await setTimeout(20);

const post = (options) =>
  sh(`${stats} ${options} | while read -r body; do
        curl -sf --noproxy '*' --data-binary "$body" 127.0.0.1:${port}; done`);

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

pageTest("a live page follows the job and keeps its place", live, {}, async (ui) => {
  const { page } = ui;
  post("");
  await ui.follow("System");
  await ui.press("Bytes");
  post("--worker second");
  await page.locator("option", { hasText: "second" }).waitFor({ state: "attached" });
  assert.deepEqual([await ui.state("view"), await ui.state("scale")], ["system", "bytes"]);
  await ui.find("Memory", "JVM limit");
  const tag = page.locator(".tag", { hasText: "Live" });
  assert.equal(await tag.count(), 1);
  stop();
  await page.locator("body:has(main):not(:has(.tag))").waitFor();
});
