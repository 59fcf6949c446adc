// Trace text stays text, and the page cannot reach the network.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { launch, open } from "./browser.js";
import { pageTest, report, save } from "./harness.js";
import { dataflow, twoThreads } from "./inputs.js";

const hostile = (name) => `=${name}</script><img src=x onerror=alert(1)>"'&amp;\u2028`;
save(twoThreads(hostile), "<img src=x>.json");
const spans = report("tl-decode '<img src=x>.json' | tl-render-html");
const program = report("tl-render-html", { input: dataflow(hostile) });

for (const [file, name] of [
  [spans, "parse"],
  [program, "Join"],
])
  pageTest(
    `a hostile ${name} stays text in every view`,
    file,
    { fragment: `name=${encodeURIComponent(hostile(name))}` },
    async (ui) => {
      const views = await ui.page.locator("nav a").allInnerTexts();
      for (const view of views) {
        await ui.follow(view);
        if (view === "Timeline") await ui.key("n");
        const canvas = await ui.page
          .locator("canvas:not(.strip):visible")
          .first()
          .getAttribute("aria-label");
        const label = (await ui.texts(canvas)).find((text) => text.startsWith(`=${name}<`));
        // The system view has the counter, and no span to point at.
        if (view === "System") assert.equal(canvas, `${hostile("queue")} depth`);
        else if (view !== "Tables")
          assert.ok(
            (await ui.tip(await ui.find(canvas, label))).includes(`=${name}</script><img`),
            view,
          );
        assert.equal(
          await ui.page.locator("body img, body script:not([type='application/gzip'])").count(),
          0,
        );
      }
      assert.equal(await ui.page.locator(".chip span").last().textContent(), hostile(name));
      await ui.follow("Tables");
      await ui.press("Copy as CSV");
      assert.match(await ui.page.evaluate("copied"), new RegExp(`\n"'=${name}</script>`));
    },
  );

pageTest(
  "a mangled address still gives a page",
  spans,
  {
    fragment: "view=timeline&from=x&to=-1e999&span=1_2_3&range=9+1&y=1e99&pins=%ff&node=__proto__",
  },
  async (ui) => {
    await ui.find("Timeline", "101 ms in view");
  },
);

test("the policy stops requests and foreign scripts", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests))).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  const browser = await launch();
  t.after(() => Promise.all([browser.close(), server.close()]));
  const { page } = await open(browser, spans);
  const outcomes = await page.evaluate(async (address) => {
    document.body.append(
      Object.assign(document.createElement("script"), { text: "window.ran = true" }),
    );
    const image = Object.assign(new Image(), { src: address });
    const attempts = await Promise.allSettled([
      fetch(address, { mode: "no-cors" }),
      image.decode(),
    ]);
    return [...attempts.map(({ status }) => status), !!window.ran];
  }, `http://127.0.0.1:${server.address().port}/`);
  assert.deepEqual([...outcomes, requests], ["rejected", "rejected", false, 0]);
});
