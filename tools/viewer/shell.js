// What surrounds the views: the title, the tabs, the selection, the theme and the keys.

/** @import { Model, View } from "./model/types.js" */
import { reportTitle, spanName } from "./model/names.js";
import { nameColor, readTheme } from "./ui/colors.js";
import { button, link, spacer, syncControls } from "./ui/controls.js";
import { fill, h, swatch, whenChanged } from "./ui/dom.js";
import { revision } from "./ui/live.js";
import { openViews, selected, selecting } from "./ui/selection.js";
import { refresh, state } from "./ui/state.js";
import { showTip } from "./ui/tooltip.js";

/** @type {[string, string][]} */
const KEYS = [
  ["1 … 9", "Switch view"],
  ["/", "Search"],
  ["Esc", "Clear the selection"],
  ["T", "Light or dark"],
  ["?", "This help"],
];

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (state.get("theme") ? state.get("theme") === "dark" : prefersDark.matches);
const toggleTheme = () => state.set({ theme: isDark() ? "light" : "dark" });

function applyTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  readTheme();
  for (const canvas of document.querySelectorAll("canvas"))
    canvas.dispatchEvent(new Event("repaint"));
}

/** @param {Model} model */
function helpDialog(model) {
  const sections = [{ title: "Everywhere", keys: KEYS }, ...openViews].map(
    ({ title, keys }) =>
      keys &&
      h(
        "section",
        h("h3", title),
        h(
          "dl.facts",
          keys.flatMap(([key, action]) => [h("dt", h("kbd", key)), h("dd", action)]),
        ),
      ),
  );
  const dialog = /** @type {HTMLDialogElement} */ (
    h(
      "dialog",
      { "aria-label": "Keys" },
      h(
        "header",
        h("h2", "Keys"),
        spacer(),
        button("×", () => dialog.close(), "Close"),
      ),
      h("div.columns", sections),
      h(
        "p.note",
        `Made by tracelines ${model.version}. This file holds the whole report and uses no network. Its address holds what you are looking at, so a link to it shows the same.`,
      ),
    )
  );
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  return dialog;
}

/** @param {Model} model */
function selectionChip(model) {
  const subject = selected(model);
  if (!subject) return undefined;
  const name = spanName(subject.name);
  const clear = button("×", () => state.go(selecting()), "Clear the selection");
  return h(
    "span.chip",
    { title: subject.node?.path ?? name },
    swatch(nameColor(subject.name ?? "")),
    h("span", name),
    clear,
  );
}

/**
 * Keys that no view has taken. A view listens for "viewkey" on its root, and cancels what it uses.
 * @type {(event: KeyboardEvent, root: HTMLElement, help: HTMLDialogElement) => void}
 */
function handleKey(event, root, help) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || help.open) return;
  if (target.matches("input, select")) return void (event.key === "Escape" && target.blur());
  if (target.matches("button, a, summary") && ["Enter", " "].includes(event.key)) return;
  const view = openViews[Number(event.key) - 1];
  if (view) state.go({ view: view.id });
  else if (event.key === "?") help.showModal();
  else if (event.key === "/") [...root.querySelectorAll("input")].at(-1)?.focus();
  else if (event.key.toLowerCase() === "t") toggleTheme();
  else if (event.key === "Escape") state.go({ ...selecting(), range: undefined });
  else if (
    root.dispatchEvent(
      new KeyboardEvent("viewkey", {
        key: event.key,
        code: event.code,
        shiftKey: event.shiftKey,
        cancelable: true,
      }),
    )
  )
    return;
  event.preventDefault();
}

/** @type {(model: Model, anchors: HTMLElement[], chip: HTMLElement, help: HTMLDialogElement) => HTMLElement} */
function topBar(model, anchors, chip, help) {
  const title = reportTitle(model);
  return h(
    "header.top",
    h("h1", { title }, title),
    model.partial && link({ view: openViews[0].id }, h("span.tag.warning", "Partial")),
    revision && h("span.tag", { title: "Still recording: the figures are provisional" }, "Live"),
    model.excerpt && h("span.tag", "Excerpt"),
    model.rows("filters").length && h("span.tag", "Filtered"),
    h("nav", { "aria-label": "Views" }, anchors),
    spacer(),
    chip,
    button("◐", toggleTheme, "Light or dark"),
    button("?", () => help.showModal(), "Keys"),
  );
}

/**
 * @param {Model} model
 * @param {View[]} views
 */
export function startShell(model, views) {
  openViews.push(...views.filter((view) => view.hasData(model)));
  const tabs = openViews.map((view) => ({
    view,
    anchor: link({ view: view.id }, view.title),
    root: h(`section.view.${view.id}-view`, { hidden: true, "aria-label": view.title }),
    update: /** @type {(() => void) | undefined} */ (undefined),
  }));
  const currentTab = () => tabs.find(({ view }) => view.id === state.get("view")) ?? tabs[0];
  const help = helpDialog(model);
  const chip = h("span");
  document.title = `${reportTitle(model)} · trace report`;
  document.body.append(
    topBar(
      model,
      tabs.map((tab) => tab.anchor),
      chip,
      help,
    ),
    h(
      "main",
      tabs.map((tab) => tab.root),
    ),
    help,
  );

  const showTheme = whenChanged(applyTheme);
  const showSelection = whenChanged(() => fill(chip, selectionChip(model)));
  const showTab = whenChanged(() => {
    showTip();
    for (const tab of tabs) {
      tab.root.hidden = tab !== currentTab();
      tab.anchor.setAttribute("aria-current", tab.root.hidden ? "false" : "page");
    }
  });
  const update = () => {
    const tab = currentTab();
    showTheme(isDark());
    showSelection(state.get("name"), state.get("node"));
    showTab(tab);
    tab.update ??= tab.view.mount(tab.root, model);
    syncControls(tab.root);
    tab.update();
  };
  state.listen(update);
  prefersDark.onchange = refresh;
  addEventListener("resize", refresh);
  addEventListener("keydown", (event) => handleKey(event, currentTab().root, help));
  update();
}
