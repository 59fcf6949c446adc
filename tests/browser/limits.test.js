// Inputs too large for the page: what is kept, and that the rest is owned up to.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { pageTest, report, save } from "./harness.js";
import { slice } from "./inputs.js";

const noise = (seed) =>
  createHash("shake256", { outputLength: 300 }).update(String(seed)).digest("base64");

// 40,000 names that do not compress, 1 ms each, on 8,000 threads; and one span of 50 s.
const events = Array.from({ length: 40000 }, (_, i) =>
  slice(noise(i), 2 + (i % 8000), i, 1, { args: { noise: noise(-i) } }),
);
save(JSON.stringify([slice("heavy", 1, 0, 50000), ...events]), "wide.json");
const wide = report("tl-decode wide.json | tl-render-html");

pageTest(
  "the page stays under 10 MB, keeps what matters and loses no time",
  wide,
  {},
  async (ui) => {
    assert.ok(statSync(wide).size < 10e6);
    assert.deepEqual((await ui.texts("Where the time went")).slice(0, 3), [
      "heavy",
      "50.0 s",
      "55.6%",
    ]);
    assert.match(
      await ui.text("[aria-label='About this page']"),
      /tracks with the least activity[^]*leave out [\d,]+ names[^]*small call paths/,
    );
    await ui.follow("Flame graph");
    assert.match(
      (await ui.texts("Flame graph")).join(" "),
      /^All 90.0 s heavy 50.0 s \(smaller calls\)/,
    );
    await ui.follow("Timeline");
    await ui.find("Timeline", "heavy");
  },
);
