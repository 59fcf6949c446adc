import assert from "node:assert/strict";
import { pageTest, report, save, sh } from "./harness.js";
import { slice, twoThreads } from "./inputs.js";

const small = report(`tl-decode ${save(twoThreads(), "small.json")} | tl-render-html`);
const timeline = { fragment: "view=timeline" };
const T = "Timeline";

/** The place on the ruler of a time in milliseconds. */
async function ruler(ui) {
  const [twenty, forty] = [await ui.find(T, "20 ms"), await ui.find(T, "40 ms")];
  return (ms) => ({ x: twenty.x - 5 + ((ms - 20) / 20) * (forty.x - twenty.x), y: twenty.y });
}

const shownMs = async (ui) =>
  parseFloat((await ui.texts(T)).find((text) => text.endsWith("ms in view")));

pageTest(
  "a span shows its figures, arguments and whole chain of flows",
  small,
  timeline,
  async (ui) => {
    assert.match(await ui.tip(await ui.find(T, "request")), /Duration\s100 ms\sSelf\s55.0 ms/);
    await ui.click(await ui.find(T, "parse"));
    await ui.page.getByText("Arguments").waitFor();
    assert.match(
      await ui.text(".panel"),
      /Start\s10.00 ms\sDuration\s20.0 ms[^]*file\sa.txt\ssize.lines\s12[^]*2 in the chain/,
    );
    await ui.follow("compress", ".panel");
    await ui.key("]");
    assert.equal(await ui.text(".panel h2"), "upload");
    await ui.follow("Flame graph", ".panel");
    assert.match(await ui.text("[role=status]"), /^15.0 ms/);
    await ui.follow("Tables", ".status");
    assert.equal(await ui.text("tr[aria-selected=true] td"), "upload");
  },
);

pageTest("a counter gives its value under the pointer", small, timeline, async (ui) => {
  const [at, { y }] = [await ruler(ui), await ui.find(T, "7")];
  assert.match(await ui.tip({ x: at(30).x, y }), /Value\s3$/);
  assert.match(await ui.tip({ x: at(70).x, y }), /Value\s7$/);
});

pageTest(
  "a range counts the time inside it",
  small,
  { fragment: "view=timeline&range=20000000+55000000" },
  async (ui) => {
    assert.deepEqual(await ui.rows(), [
      ["parse", "3", "25.0 ms", "25.0 ms", "20.0 ms"],
      ["request", "1", "15.0 ms", "35.0 ms", "100 ms"],
      ["compress", "1", "15.0 ms", "20.0 ms", "40.0 ms"],
    ]);
    const at = await ruler(ui);
    await ui.drag(at(78), at(98));
    assert.deepEqual((await ui.rows())[0], ["upload", "1", "15.0 ms", "15.0 ms", "15.0 ms"]);
  },
);

pageTest(
  "the brush, wheel, drag and keys move the view, and a reload keeps it",
  small,
  timeline,
  async (ui) => {
    const at = await ruler(ui);
    await ui.drag({ x: at(20).x, y: at(0).y - 30 }, { x: at(60).x, y: at(0).y - 30 });
    assert.ok(Math.abs((await shownMs(ui)) - 40) < 0.5);
    await ui.drag({ x: at(80).x, y: 600 }, { x: at(30).x, y: 600 });
    assert.ok(Math.abs((await ui.state("from")) - 40e6) < 1e6);
    for (const zoomIn of [() => ui.key("w"), () => ui.act(() => ui.page.mouse.wheel(0, -100))]) {
      const before = await shownMs(ui);
      await zoomIn();
      await ui.state("from");
      assert.ok((await shownMs(ui)) < before);
    }
    const shown = await shownMs(ui);
    await ui.act(() => ui.page.reload());
    assert.equal(await shownMs(ui), shown);
    await ui.key("0");
    assert.equal(await shownMs(ui), 101);
  },
);

pageTest("search steps through the matches in time order", small, timeline, async (ui) => {
  await ui.key("/");
  await ui.act(() => ui.page.keyboard.type("PARS"));
  assert.equal(await ui.text("[role=status]"), "3 matches");
  for (const [key, place, duration] of [
    ["Enter", 1, "20.0"],
    ["Enter", 2, "10.0"],
    ["Shift+Enter", 1, "20.0"],
    ["Shift+Enter", 3, "8.00"],
  ]) {
    await ui.key(key);
    assert.equal(await ui.text("[role=status]"), `${place} of 3`);
    assert.match(await ui.text(".panel"), new RegExp(`Duration\\s${duration} ms`));
  }
});

pageTest("tracks filter, pin and fold", small, timeline, async (ui) => {
  await ui.type("Filter tracks", "helper");
  assert.ok(!(await ui.texts(T)).includes("request"));
  await ui.click({ x: (await ruler(ui))(0).x - 20, y: (await ui.find(T, "helper (2)")).y });
  await ui.type("Filter tracks", "");
  assert.ok((await ui.find(T, "compress")).y < (await ui.find(T, "request")).y);
  await ui.click(await ui.find(T, "server (1)"));
  assert.ok(!(await ui.texts(T)).includes("request"));
  await ui.find(T, "compress");
});

// 1,000 short spans fill the first half, and only the long one after them is kept.
const busy = [
  ...Array.from({ length: 1000 }, (_, i) => slice("tick", 1, i / 20, 0.05)),
  slice("long", 1, 70, 30),
];
save(JSON.stringify(busy), "it's.json");
const folded = report(`tl-decode "it's.json" | tl-render-html --detail 1`);

pageTest(
  "folded spans look busy, figures that rest on them say so, and the command shows them",
  folded,
  timeline,
  async (ui) => {
    const [at, { y }] = [await ruler(ui), await ui.find(T, "long")];
    const reds = await ui.canvas(T).evaluate((canvas, y) => {
      const line = canvas
        .getContext("2d")
        .getImageData(0, y - canvas.getBoundingClientRect().top, canvas.width, 1);
      return [...line.data.filter((_, i) => i % 4 === 0)];
    }, y);
    assert.ok(reds[Math.round(at(25).x)] < 200);
    assert.equal(reds[Math.round(at(65).x)], 255);
    await ui.key("m");
    assert.match(await ui.text(".panel .warning"), /about 1,000 shorter spans.*50.0 ms/);
    await ui.press("Copy");
    sh(await ui.page.evaluate("copied"));
    assert.equal(
      sh("cat window.html"),
      sh(`tl-report "it's.json" --from 0 --to 101ms --detail all`),
    );
  },
);
