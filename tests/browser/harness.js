// What the page's tests share: a browser, reports made by the real tools, and a way to read canvases.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { launch, open, settle } from "./browser.js";

const browser = await launch();
after(() => browser.close());

/** The output of a shell command, which has to end with `status`. */
export function sh(command, { input, status = 0 } = {}) {
  const result = spawnSync("bash", ["-o", "pipefail", "-c", command], {
    input,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  assert.equal(result.status, status, result.stderr);
  return result.stdout;
}

let files = 0;

/** Writes a file into the current folder, and returns its name. */
export function save(text, name = `file${files++}.html`) {
  writeFileSync(name, text);
  return name;
}

/** The page that `command` writes. */
export const report = (command, options) => resolve(save(sh(command, options)));

export const ndjson = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Runs in the page: keeps the text of each canvas's latest drawing, and what is copied. */
function spy() {
  const { fillText, fillRect } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillRect = function (x, y, width, height) {
    if (!x && !y && width === this.canvas.clientWidth && height === this.canvas.clientHeight)
      this.canvas.texts = [];
    fillRect.call(this, x, y, width, height);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    const point = this.getTransform().transformPoint({ x, y });
    if (text)
      this.canvas.texts?.push({
        text,
        x: point.x / devicePixelRatio,
        y: point.y / devicePixelRatio,
      });
    fillText.call(this, text, x, y);
  };
  navigator.clipboard.writeText = async (text) => void (window.copied = text);
}

function controls(page) {
  const settled =
    (action) =>
    async (...parameters) => {
      await action(...parameters);
      await settle(page);
    };
  const canvas = (label) => page.locator(`canvas[aria-label=${JSON.stringify(label)}]:visible`);
  /** With places on the page. */
  const drawn = (label) =>
    canvas(label).evaluate((element) => {
      const { left, top } = element.getBoundingClientRect();
      return element.texts.map(({ text, x, y }) => ({ text, x: left + x, y: top + y }));
    });
  const texts = async (label) => (await drawn(label)).map(({ text }) => text);
  const find = async (label, text, nth = 0) => {
    const found = (await drawn(label)).filter((each) => each.text === text)[nth];
    assert.ok(found, `"${text}" among ${JSON.stringify(await texts(label))}`);
    return found;
  };
  const point = settled(({ x, y }) => page.mouse.move(x + 1, y));
  return {
    page,
    canvas,
    texts,
    find,
    /** The tooltip's text there. */
    tip: async (place) => (await point(place), page.locator(".tooltip").innerText()),
    click: settled(({ x, y }) => page.mouse.click(x + 1, y)),
    drag: settled(async (from, to) => {
      await page.mouse.move(from.x, from.y);
      await page.mouse.down();
      await page.mouse.move(to.x, to.y, { steps: 3 });
      await page.mouse.up();
    }),
    key: settled((key) => page.keyboard.press(key)),
    press: settled((name) => page.getByRole("button", { name, exact: true }).first().click()),
    follow: settled((name, within = "nav") =>
      page.locator(`${within}:visible`).getByRole("link", { name, exact: true }).first().click(),
    ),
    type: settled((label, text) => page.getByLabel(label, { exact: true }).fill(text)),
    choose: settled((label, option) =>
      page.getByLabel(label, { exact: true }).selectOption(option),
    ),
    act: settled((action) => action()),
    text: (selector) => page.locator(`${selector}:visible`).first().innerText(),
    rows: () =>
      page
        .locator("tbody tr:not(.gap):visible")
        .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText))),
    state: async (key) => (
      await page.waitForTimeout(300),
      new URLSearchParams(page.url().split("#")[1]).get(key)
    ),
  };
}

/** A test of one page, which also fails on any console message or request. */
export function pageTest(name, file, options, body) {
  test(name, async () => {
    const { page, faults } = await open(browser, file, { prepare: spy, ...options });
    page.setDefaultTimeout(20000);
    try {
      await body(controls(page));
    } finally {
      await page.context().close();
      assert.deepEqual(faults, []);
    }
  });
}
