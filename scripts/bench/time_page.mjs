// usage: node time_page.mjs PAGE VIEW
// Prints the page's size, how long it takes to show VIEW, and what a frame costs while panning it.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { launch, open } from "../../tests/browser/browser.js";

const [file, view] = process.argv.slice(2);
const FRAMES = 120;

/** Runs in the page. Reading a pixel makes the browser finish drawing, so that is timed too. */
function timeFrames() {
  const request = requestAnimationFrame;
  window.costs = [];
  window.requestAnimationFrame = (callback) =>
    request((now) => {
      const start = performance.now();
      const canvas = document.querySelector(".view:not([hidden]) .stage canvas");
      callback(now);
      if (!window.panning || !canvas) return;
      canvas.getContext("2d").getImageData(0, 0, 1, 1);
      window.costs.push([now, performance.now() - start]);
    });
}

/** The time of each frame's callbacks, in order of size. */
async function pan(page) {
  await page.mouse.move(700, 500);
  await page.getByRole("button", { name: "Zoom in" }).click();
  await page.mouse.move(700, 500);
  await page.mouse.down();
  await page.evaluate("panning = true");
  for (let frame = 0; frame < FRAMES; frame++)
    await page.mouse.move(700 + 300 * Math.sin(frame / 10), 500 - 3 * frame);
  const frames = new Map();
  for (const [now, cost] of await page.evaluate("costs"))
    frames.set(now, (frames.get(now) ?? 0) + cost);
  return [...frames.values()].sort((a, b) => a - b);
}

const browser = await launch();
const options = {
  fragment: `view=${view}`,
  viewport: { width: 1600, height: 1000 },
  prepare: timeFrames,
};
const loads = [];
let page;
for (let run = 0; run < 3; run++) {
  await page?.context().close();
  ({ page } = await open(browser, resolve(file), options));
  loads.push(await page.evaluate("performance.now()"));
}
const frames = await pan(page);
const [median, slow] = [0.5, 0.95].map((share) =>
  frames[Math.floor(frames.length * share)].toFixed(1),
);
const seconds = (loads.sort((a, b) => a - b)[1] / 1000).toFixed(2);
console.log(
  `  page ${(statSync(file).size / 1e6).toFixed(2)} MB; ${view} drawn after ${seconds} s; a frame while panning: median ${median} ms, p95 ${slow} ms`,
);
await browser.close();
