// Opens a report in the Chromium on PATH (or $CHROMIUM), for tests, benchmarks and screenshots.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const found = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? found().trim(),
    chromiumSandbox: process.getuid() !== 0,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/** Waits until the page has drawn whatever was last asked of it. */
export const settle = (page) =>
  page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });

/** `faults` gathers every error, console message, dialog and request for anything but the file. */
export async function open(browser, file, { fragment = "", prepare, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 800 }, ...options });
  const page = await context.newPage();
  const address = pathToFileURL(file).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  if (prepare) await page.addInitScript(prepare);
  await page.goto(`${address}#${fragment}`);
  await page.waitForSelector("main, .empty", { state: "attached" });
  await settle(page);
  return { page, faults };
}
