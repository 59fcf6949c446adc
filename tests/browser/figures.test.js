// The overview and the tables, against the text report and the records of a real trace.
import assert from "node:assert/strict";
import { pageTest, report, save, sh } from "./harness.js";
import { slice, twoThreads } from "./inputs.js";

const decode = `tl-decode "$FIXTURES/real/cmake-configure.json.gz"`;
const real = report(`${decode} | tl-render-html`);
const text = sh(`${decode} | tl-render-text --top 8`).replaceAll(" us", " µs");
const ranked = text
  .split("by name\n")[1]
  .split("\n")
  .slice(0, 9)
  .map((line) => line.trim().split(/ {2,}/));
const printed = ranked
  .slice(1)
  .map((cells) => Object.fromEntries(ranked[0].map((title, i) => [title, cells[i]])));

pageTest("the overview says what the text report says", real, {}, async (ui) => {
  assert.deepEqual(await ui.page.locator("nav a").allInnerTexts(), [
    "Overview",
    "Tables",
    "Timeline",
    "Flame graph",
  ]);
  const [, spans, duration] = /([\d,]+) spans .* over (.*)/.exec(text);
  assert.match(await ui.text(".tiles"), new RegExp(`Duration\n${duration}\n[^]*Spans\n${spans}`));
  assert.equal(await ui.text(".sentences p"), /Findings\n- (.*)/.exec(text)[1]);
  const bars = await ui.texts("Where the time went");
  assert.deepEqual(
    bars.slice(0, 24),
    printed.flatMap((row) => [row.name, row.self, row.share]),
  );
  await ui.follow("Tables", ".sentences");
  assert.equal(await ui.text(".side h2"), printed[0].name);
});

pageTest(
  "the table has the text report's rows, and sorts, filters and copies",
  real,
  { fragment: "view=tables" },
  async (ui) => {
    const expected = printed.map((row) => [
      row.name,
      row.count,
      row.self,
      row.total,
      row.mean,
      row.p50,
      row.p99,
      row.max,
    ]);
    assert.deepEqual((await ui.rows()).slice(0, 8), expected);
    const stats = JSON.parse(sh(`${decode} | tl-summarize | jq -s 'map(select(.by == "name"))'`));
    const commonest = stats.reduce((a, b) => (b.count > a.count ? b : a));
    await ui.press("Count");
    assert.equal((await ui.rows())[0][0], commonest.name);
    await ui.type("Filter", "INCLUDE");
    const wanted = stats.filter(({ name }) => name.includes("include"));
    assert.equal((await ui.rows()).length, wanted.length);
    await ui.press("Copy as CSV");
    const lines = (await ui.page.evaluate("copied")).trim().split("\n");
    assert.equal(lines[0], "Name,Count,Self (ns),Total (ns),Mean (ns),p50 (ns),p99 (ns),Max (ns)");
    assert.deepEqual(
      lines.slice(1).sort(),
      wanted
        .map((s) => [s.name, s.count, s.self, s.inclusive, s.mean, s.p50, s.p99, s.max].join())
        .sort(),
    );
  },
);

const small = report(`tl-decode ${save(twoThreads(), "small.json")} | tl-render-html`);

pageTest(
  "a row's histogram holds each of its spans",
  small,
  { fragment: "view=tables&name=parse" },
  async (ui) => {
    assert.match(
      await ui.text(".side .facts"),
      /Count\s3\sTotal\s38.0 ms[^]*Min, max\s8.00 ms, 20.0 ms/,
    );
    const box = await ui.canvas("Durations").boundingBox();
    const tips = new Set();
    for (let x = 2; x < box.width; x += 18) tips.add(await ui.tip({ x: box.x + x, y: box.y + 60 }));
    const filled = [...tips]
      .filter((tip) => tip.includes("1 (33.3%)"))
      .map((tip) => tip.split("\n")[0]);
    assert.deepEqual(filled, ["7.34 ms to 8.39 ms", "8.39 ms to 10.5 ms", "16.8 ms to 21.0 ms"]);
  },
);

pageTest(
  "back, reload, the theme and the keys work",
  small,
  { colorScheme: "dark", deviceScaleFactor: 2, viewport: { width: 1024, height: 640 } },
  async (ui) => {
    const { page } = ui;
    assert.equal(await page.evaluate("document.documentElement.dataset.theme"), "dark");
    assert.ok(
      await ui
        .canvas("Where the time went")
        .evaluate((canvas) => canvas.width === 2 * canvas.clientWidth),
    );
    await ui.key("2");
    await ui.act(() => page.locator(".table:visible").focus());
    await ui.key("ArrowDown");
    await ui.key("t");
    assert.equal(await ui.state("name"), "request");
    await ui.act(() => page.reload());
    assert.equal(await ui.text(".side h2"), "request");
    assert.equal(await page.evaluate("document.documentElement.dataset.theme"), "light");
    await ui.act(() => page.goBack());
    assert.equal(await page.locator(".side:visible").count(), 0);
    for (const key of "1234") {
      await ui.key(key);
      assert.ok(
        await page.evaluate(
          "[...document.querySelectorAll('.top, .toolbar')].every((bar) => bar.scrollWidth <= 1024)",
        ),
      );
    }
    await ui.key("?");
    assert.match(await ui.text("dialog"), /Zoom in and out/);
  },
);

pageTest("a chart saves as a PNG", small, {}, async (ui) => {
  const [download] = await Promise.all([ui.page.waitForEvent("download"), ui.press("Save image")]);
  assert.equal(download.suggestedFilename(), "where-the-time-went.png");
  assert.match(sh(`head -c 4 '${await download.path()}'`), /PNG$/);
});

const cut = report(`tl-decode ${save(twoThreads().slice(0, 520), "cut.json")} | tl-render-html`, {
  status: 1,
});
pageTest("partial input is marked, with its cause", cut, {}, async (ui) => {
  assert.match(await ui.text(".banner"), /^This report is partial/);
  assert.match(await ui.text("[aria-label='Problems in the input'] li"), /Damage[^]*cut\.json/);
});

const excerpt = report(
  `tl-decode small.json | tl-join-names | jq -c 'select(.name == "parse")' | tl-render-html`,
);
pageTest("an excerpt is labelled, and drawn", excerpt, {}, async (ui) => {
  assert.match(await ui.text(".banner"), /excerpt/);
  await ui.follow("Timeline");
  assert.equal((await ui.texts("Timeline")).filter((each) => each === "parse").length, 3);
});

pageTest(
  "no input gives a page with no views to open",
  report("tl-render-html </dev/null", { status: 1 }),
  {},
  async (ui) => {
    assert.deepEqual(await ui.page.locator("nav a").allInnerTexts(), ["Overview"]);
  },
);

save(JSON.stringify([slice("early", 1, 5, 10)]), "early.json");
save(JSON.stringify([slice("late", 1, 1.7e12, 20)]), "late.json");
pageTest(
  "sources with unrelated clocks each start at 0",
  report("tl-decode early.json late.json | tl-render-html"),
  {},
  async (ui) => {
    assert.match(await ui.text("[aria-label='About this page']"), /2 unrelated clocks/);
    await ui.follow("Timeline");
    assert.equal((await ui.find("Timeline", "early")).x, (await ui.find("Timeline", "late")).x);
  },
);

const kernel = `tl-decode "$FIXTURES/kernel/two-threads.txt"`;
pageTest(
  "a kernel trace has CPUs, processes and thread states",
  report(`${kernel} | tl-render-html`),
  { fragment: "view=tables&table=threads" },
  async (ui) => {
    await ui.press("Copy as CSV");
    const running = (await ui.page.evaluate("copied"))
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => Number(line.split(",")[2]));
    const expected = sh(
      `${kernel} | tl-summarize | jq -s 'map(select(.type == "thread_stat").running) | sort | reverse'`,
    );
    assert.deepEqual(running, JSON.parse(expected));
    await ui.press("Wake-up p99");
    await ui.act(() => ui.page.locator("tbody tr:visible").first().click());
    assert.match(await ui.text(".side"), /Wake-ups\s+Count\s\d/);
    await ui.follow("Timeline");
    await ui.find("Timeline", "CPU 0");
    await ui.press("Collapse all");
    await ui.press("Expand all");
    await ui.find("Timeline", "on CPU");
  },
);

const filtered = report(
  "tl-decode small.json | tl-filter --from 20ms --to 60ms | tl-render-html --by tid",
);
pageTest(
  "a filtered report says what it covers, and has the groups asked for",
  filtered,
  {},
  async (ui) => {
    assert.match(await ui.text(".banner"), /filtered.*from 20.0 ms to 60.0 ms/);
    await ui.follow("Tables");
    assert.deepEqual(
      (await ui.rows()).map((row) => row.slice(0, 3)),
      [
        ["1", "tid", "3"],
        ["2", "tid", "2"],
      ],
    );
    await ui.follow("Timeline");
    await ui.find("Timeline", "40.3 ms in view");
  },
);
