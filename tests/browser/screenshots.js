// usage: node screenshots.js DIR
// Takes the README's pictures, of real recordings in tests/fixtures. Run by `make screenshots`.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launch, open } from "./browser.js";

const PICTURES = [
  {
    name: "timeline",
    trace: "real/cmake-configure.json.gz",
    run: "build",
    fragment: "view=timeline&name=try_compile&reveal=1",
  },
  { name: "overview", trace: "timely/B4", run: "timely", fragment: "" },
];

const folder = process.argv[2];
const fixtures = fileURLToPath(new URL("../fixtures", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "screenshots-"));
const browser = await launch();
mkdirSync(folder, { recursive: true });
for (const { name, trace, run, fragment } of PICTURES) {
  const file = join(scratch, `${name}.html`);
  execFileSync("tl-report", [trace, "--run", run, "-o", file], { cwd: fixtures });
  const { page } = await open(browser, file, { fragment, viewport: { width: 1280, height: 720 } });
  await page.waitForTimeout(500);
  await page.screenshot({ path: join(folder, `${name}.png`) });
}
await browser.close();
rmSync(scratch, { recursive: true });
