// The timeline view: puts its parts together.

/** @import { View } from "../../model/types.js" */
/** @import { Table } from "../../ui/table.js" */
import { clamp } from "../../model/collections.js";
import { theme } from "../../ui/colors.js";
import { button, copyButton, searchBox, spacer, toolbar, zoomButtons } from "../../ui/controls.js";
import { fill, h, whenChanged } from "../../ui/dom.js";
import { counted, showCount } from "../../ui/format.js";
import { isSubject, takeReveal } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { Surface } from "../../ui/surface.js";
import { makeBrush } from "./brush.js";
import { detailCommand } from "./command.js";
import { makeGrip, rangeDetails, spanDetails } from "./details.js";
import { drawTimeline } from "./draw.js";
import { TIMELINE_KEYS, keyHandler } from "./keys.js";
import { dragFrom, targetAt, turnWheel } from "./pointer.js";
import { Scene } from "./scene.js";
import { stepToMatch, survey } from "./search.js";
import { markedRange } from "./viewport.js";

/** @type {(scene: Scene, tracks: Surface) => {element: HTMLElement, update: () => void}} */
function makeToolbar(scene, tracks) {
  const { viewport, groups, model } = scene;
  const matches = h("span.note", { role: "status" });
  const stepper = h(
    "div.segments",
    button("‹", () => stepToMatch(scene, -1), "Previous match"),
    button("›", () => stepToMatch(scene, 1), "Next match"),
  );
  const arrows = button(
    "Flows",
    () => state.set({ arrows: state.get("arrows") ? undefined : "off" }),
    "Draw flow arrows once few enough are in view",
  );
  const anyOpen = () => scene.layout.rows.some((row) => row.item.children?.length && row.open);
  const folder = button("", (open = !anyOpen()) =>
    state.set({
      y: undefined,
      toggled: groups
        .filter((group) => group.children && !!group.open !== open)
        .map(({ id }) => id)
        .join(" "),
    }),
  );
  const element = toolbar(
    searchBox("tracks", "Filter tracks"),
    model.labels.length && searchBox("find", "Search spans", (step) => stepToMatch(scene, step)),
    stepper,
    matches,
    spacer(),
    model.rows("flows").length && arrows,
    groups.some((group) => group.children) && folder,
    zoomButtons(
      "recording",
      () => viewport.zoom(2),
      () => viewport.zoom(0.5),
      () => state.go({ from: undefined, to: undefined }),
    ),
    button("Save image", () => tracks.save()),
  );
  const count = whenChanged(() => {
    const found = survey(scene);
    stepper.hidden = !found.count;
    const text = found.place
      ? `${showCount(found.place)} of ${showCount(found.count)}`
      : counted(found.count, "match", "matches");
    matches.textContent = scene.wanted ? `${text}${model.counts.folded ? " drawn" : ""}` : "";
  });
  const label = whenChanged(() => (folder.textContent = anyOpen() ? "Collapse all" : "Expand all"));
  const update = () => {
    count(scene.wanted, scene.span);
    label(scene.layout);
    arrows.setAttribute("aria-pressed", String(!state.get("arrows")));
  };
  return { element, update };
}

/** @type {(scene: Scene) => {element: HTMLElement, update: () => void}} */
function makeStatus({ model, viewport }) {
  const { spans, folded } = model.counts;
  const omitted = model.omitted("timelines").count;
  const command = h("code");
  const hint =
    "Drag to pan · Ctrl + wheel or W and S to zoom · drag on the ruler to measure a range · ? for all keys";
  const limits = [
    folded && `Grey stands for ${showCount(folded)} of ${counted(spans, "span")}.`,
    omitted && `${counted(omitted, "quiet track")} are left out.`,
  ];
  const element =
    folded || omitted
      ? h(
          "div.status",
          h("span", limits.filter(Boolean).join(" "), " This window in full:"),
          command,
          copyButton("Copy", () => command.textContent ?? ""),
        )
      : h("div.status", h("span.note", hint));
  element.querySelector("button")?.classList.add("quiet");
  let timer = 0;
  const write = () => (command.textContent = detailCommand(model, viewport));
  write();
  // Text that changed on every frame would make each one lay the page out.
  return { element, update: () => (clearTimeout(timer), (timer = setTimeout(write, 100))) };
}

/** @type {(scene: Scene) => {element: HTMLElement, update: () => void}} */
function makePanel(scene) {
  const element = h("section.panel", { "aria-label": "Details" });
  const grip = makeGrip(element);
  /** @type {Table | undefined} */
  let table;
  const build = whenChanged(() => {
    const range = state.get("marking") ? undefined : markedRange();
    const measured = range && rangeDetails(scene, range);
    const content = measured?.content ?? (scene.span && spanDetails(scene, scene.span));
    table = measured?.table;
    element.hidden = !content;
    fill(element, grip, content);
  });
  const update = () => {
    build(scene.span, state.get("marking") || state.get("range"), state.get("tracks"), theme.dark);
    table?.update();
  };
  return { element, update };
}

/** Acts on a link from another view, to a track or to the selection's longest span. @param {Scene} scene */
function followLink(scene) {
  const id = state.get("track");
  const item = id && [...scene.itemOfTrack.values()].find((each) => each.id === id);
  if (id) state.set({ track: undefined, cursor: id });
  if (item) scene.revealItem(item);
  if (!takeReveal()) return;
  state.set({ find: undefined });
  scene.read();
  const { longest } = survey(scene);
  if (longest) scene.goTo(longest, "set");
}

/** @type {View["mount"]} */
function mount(root, model) {
  const scene = new Scene(model);
  const { viewport, stage } = scene;
  const tracks = new Surface({
    label: "Timeline",
    followsPointer: true,
    draw(pen, width, height) {
      viewport.left = Math.round(clamp(width * 0.2, 210, 300));
      viewport.width = width - viewport.left;
      drawTimeline(pen, scene, height, tracks.pointer);
    },
    target: (x, y) => targetAt(scene, x, y),
    drag: (x, y, event) => dragFrom(scene, x, y, event),
  });
  const brush = makeBrush(scene);
  const [bar, panel, status] = [makeToolbar(scene, tracks), makePanel(scene), makeStatus(scene)];
  stage.append(tracks.canvas, scene.filler);
  root.append(bar.element, brush.canvas, stage, panel.element, status.element);
  tracks.canvas.addEventListener("wheel", (event) => turnWheel(scene, event), { passive: false });
  const onKey = keyHandler(scene, () => tracks.pointer?.x);
  root.addEventListener("viewkey", (event) => onKey(/** @type {KeyboardEvent} */ (event)));
  return () => {
    scene.read();
    followLink(scene);
    for (const part of [bar, panel, status]) part.update();
    scene.read();
    tracks.draw();
    brush.draw();
  };
}

/** @type {View} */
export const timelineView = {
  id: "timeline",
  title: "Timeline",
  hasData: (model) =>
    model.rows("timelines").length > 0 || model.rows("series").some((row) => row.track),
  shows: (model, subject) => model.labels.some((label) => isSubject(subject, label)),
  keys: TIMELINE_KEYS,
  mount,
};
