// What the page shows of a comparison.
import assert from "node:assert/strict";
import { ndjson, pageTest, report, save, sh } from "./harness.js";
import { dataflow, slice } from "./inputs.js";

const run = (parse, last) =>
  save(
    sh("tl-decode", {
      input: JSON.stringify([
        slice("request", 1, 0, 100),
        slice("parse", 1, 10, parse),
        slice(last, 1, 80, 5),
      ]),
    }),
  );
const compared = report(`tl-diff ${run(20, "log")} ${run(50, "<b>")} | tl-render-html`);

pageTest("a regression opens the report and leads to its row", compared, {}, async (ui) => {
  assert.match(await ui.text(".sentences p"), /"parse" got worse: self time rose by 30.0 ms/);
  await ui.follow("Changes", ".sentences");
  const rows = await ui.rows();
  assert.deepEqual(rows.find(([name]) => name === "parse").slice(1, 6), [
    "worse",
    "+30.0 ms",
    "+150.0%",
    "20.0 ms",
    "50.0 ms",
  ]);
  assert.deepEqual(
    rows
      .slice(2)
      .map((row) => row.slice(0, 2))
      .sort(),
    [
      ["<b>", "new, worse"],
      ["log", "gone, better"],
    ],
  );
});

pageTest(
  "the flame graph is as wide as either side",
  compared,
  { fragment: "view=changes&changes=flame" },
  async (ui) => {
    const label = "Differential flame graph";
    assert.match((await ui.texts(label)).join(" "), /^All 100 ms request 100 ms parse 50.0 ms <b>/);
    assert.match(
      await ui.tip(await ui.find(label, "request")),
      /Self\s75.0 ms → 45.0 ms \(−30.0 ms\)/,
    );
    await ui.press("Widths before");
    assert.match((await ui.texts(label)).join(" "), /parse 20.0 ms log/);
  },
);

const doubled = dataflow()
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map((record) =>
    record.type === "span"
      ? { ...record, ts: 2 * record.ts, dur: 2 * record.dur, self: 2 * (record.self ?? record.dur) }
      : record,
  );
const program = report(`tl-diff ${save(dataflow())} ${save(ndjson(doubled))} | tl-render-html`);

pageTest("the graph is coloured by change", program, { fragment: "view=graph" }, async (ui) => {
  assert.equal(
    (await ui.texts("Graph")).find((_, i, all) => all[i - 1] === "Join"),
    "+40.0 ms",
  );
  assert.match(await ui.text(".status"), /Change in time: −40.0 ms\s\+40.0 ms/);
});
