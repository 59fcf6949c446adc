// The flame graph: work by call path, from the callers down or from the callees up.

/** @import { Model, Subject, View } from "../../model/types.js" */
/** @import { Call } from "../../model/stacks.js" */
/** @import { Choices } from "../../ui/controls.js" */
import { spanName } from "../../model/names.js";
import { bottomUp, matchedTime, stackTracks, topDown, weighFrames } from "../../model/stacks.js";
import { mix, nameColor, theme } from "../../ui/colors.js";
import {
  button,
  matcher,
  picker,
  searchBox,
  segments,
  spacer,
  toolbar,
} from "../../ui/controls.js";
import { fill, h, whenChanged } from "../../ui/dom.js";
import { showCount, showPercent, showTime } from "../../ui/format.js";
import { isSubject, selected, selecting, subjectLinks, takeReveal } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { Icicle, callAt, pathOf } from "./icicle.js";

/** @type {Choices} */
const DIRECTIONS = [
  ["down", "Top-down"],
  ["up", "Bottom-up"],
];

/** @param {Call} call */
const zoomTo = (call) =>
  state.go({ zoom: pathOf(call), ...selecting(call.parent && !call.folded ? call : undefined) });

/** @type {(focus: Call, key: string) => Call | undefined} */
function neighbour(focus, key) {
  const siblings = focus.parent?.children() ?? [];
  const place = siblings.indexOf(focus);
  return {
    ArrowUp: focus.parent,
    ArrowDown: focus.children()[0],
    ArrowLeft: siblings[place - 1],
    ArrowRight: siblings[place + 1],
  }[key];
}

/** The heaviest call for which `matches` holds. @type {(root: Call, matches: (call: Call) => boolean) => Call | undefined} */
function heaviest(root, matches) {
  /** @type {Call | undefined} */
  let best;
  for (const pending = [...root.children()]; pending.length;) {
    const call = /** @type {Call} */ (pending.pop());
    if (best && call.total <= best.total) continue;
    if (matches(call)) best = call;
    else for (const child of call.children()) pending.push(child);
  }
  return best;
}

/** @type {(current: () => {tree: Call, subject?: Subject, matches: (name: string) => boolean}) => Icicle} */
function makeIcicle(current) {
  return new Icicle("Flame graph", {
    style(call) {
      const { subject, matches } = current();
      const plain = !call.parent || call.folded;
      const color = plain ? theme.idle : nameColor(call.name);
      if (!matches(call.name)) return { fill: mix(color, theme.surface, 0.78), text: theme.muted };
      return {
        fill: color,
        text: plain ? theme.text : theme.ink,
        outlined: !plain && isSubject(subject, call),
      };
    },
    target: (call) => ({
      click: () => zoomTo(call),
      tip: {
        title: call.node?.path ?? spanName(call.name),
        facts: [
          [
            call.self === undefined ? "Self time by this path" : "Total",
            `${showTime(call.total)} (${showPercent(call.total, current().tree.total)} of all)`,
          ],
          call.self && ["Self", showTime(call.self)],
          call.count && ["Count", showCount(call.count)],
        ],
      },
    }),
  });
}

/** @type {(model: Model, icicle: Icicle, matched: HTMLElement, reset: HTMLElement) => HTMLElement} */
function makeToolbar(model, icicle, matched, reset) {
  /** @type {Choices} */
  const threads = stackTracks(model).map(([track, total]) => [
    track.id,
    `${track.label} · ${showTime(total)}`,
  ]);
  return toolbar(
    segments("direction", "Direction", DIRECTIONS, { zoom: undefined }),
    threads.length > 1 &&
      picker("thread", "Thread", [["", "All threads"], ...threads], { zoom: undefined }),
    searchBox("calls", "Search calls"),
    matched,
    spacer(),
    reset,
    button("Save image", () => icicle.surface.save()),
  );
}

/** @type {View["mount"]} */
function mount(root, model) {
  const tracks = stackTracks(model);
  let frames = weighFrames(model);
  let tree = topDown(frames[0]);
  let subject = selected(model);
  let matches = matcher("calls");
  const icicle = makeIcicle(() => ({ tree, subject, matches }));
  const matched = h("span.note", { role: "status" });
  const links = h("span");
  const hint = h("span.note");
  const reset = button("Reset zoom", () => zoomTo(tree));
  root.append(
    makeToolbar(model, icicle, matched, reset),
    icicle.element,
    h("div.status", hint, spacer(), links),
  );
  root.addEventListener("viewkey", (event) => {
    const { key } = /** @type {KeyboardEvent} */ (event);
    const call = key === "0" ? tree : neighbour(callAt(tree, "zoom"), key);
    if (call) zoomTo(call);
    if (call || key.startsWith("Arrow")) event.preventDefault();
  });

  const build = whenChanged(() => {
    const up = state.get("direction") === "up";
    frames = weighFrames(model, tracks.find(([track]) => track.id === state.get("thread"))?.[0]);
    tree = up ? bottomUp(frames) : topDown(frames[0]);
    hint.textContent = `${up ? "The first row is self time by name; under each are its callers." : "Width is time; under each call is what it called."} Click to zoom.`;
  });
  const describe = whenChanged(() => {
    const searching = !!state.get("calls");
    const time = matchedTime(frames, (frame) =>
      searching ? matches(frame.name) : isSubject(subject, frame),
    );
    matched.textContent =
      searching || subject
        ? `${showTime(time)} (${showPercent(time, tree.total)}) in ${searching ? "matches" : "the selection"}`
        : "";
    fill(links, subject && subjectLinks(model, subject));
  });
  return () => {
    const revealing = takeReveal();
    if (revealing) state.set({ thread: undefined, calls: undefined });
    subject = selected(model);
    matches = matcher("calls");
    build(state.get("direction"), state.get("thread"));
    const found = revealing && heaviest(tree, (call) => isSubject(subject, call));
    if (found) state.set({ zoom: found.total < tree.total / 20 ? pathOf(found) : undefined });
    describe(tree, state.get("calls"), state.get("name"), state.get("node"));
    reset.hidden = !state.get("zoom");
    icicle.show(callAt(tree, "zoom"));
  };
}

/** @type {View} */
export const flameView = {
  id: "flame",
  title: "Flame graph",
  hasData: (model) => model.stacks.frames.length > 0,
  shows: (model, subject) =>
    model.stacks.frames.some(([, name, node]) =>
      isSubject(subject, { name: name ?? undefined, node: model.nodes[node ?? -1] }),
    ),
  keys: [
    ["↑ ↓ ← →", "Zoom to the caller, a callee or a sibling"],
    ["0", "Reset the zoom"],
  ],
  mount,
};
