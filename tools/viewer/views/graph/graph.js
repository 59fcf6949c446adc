// The graph view: the program's operators and channels, coloured by a metric.

/** @import { GraphNode, Model, View } from "../../model/types.js" */
/** @import { Choices } from "../../ui/controls.js" */
import { largest, naturalOrder } from "../../model/collections.js";
import { reach, scopesOf, whyNoGraph } from "../../model/graph.js";
import { sourceOrder, sourceWord } from "../../model/names.js";
import { changeLegend, heatLegend } from "../../ui/legend.js";
import { HEAT, changeColor, mix, ramp, seriesColor, theme } from "../../ui/colors.js";
import {
  button,
  matcher,
  picker,
  searchBox,
  spacer,
  toolbar,
  zoomButtons,
} from "../../ui/controls.js";
import { fill, h, swatch, whenChanged } from "../../ui/dom.js";
import { counted, showCount, showTime } from "../../ui/format.js";
import { isSubject, selected, selecting, takeReveal } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { GraphCanvas } from "./canvas.js";
import { METRICS, measure } from "./metrics.js";
import { nodeFacts, nodePanel, topPanel } from "./panel.js";

const [UPSTREAM, DOWNSTREAM] = [seriesColor(0), seriesColor(7)];
const PAN_PIXELS = 120;

/** @param {Iterable<GraphNode>} nodes */
function withScopes(nodes) {
  const all = new Set(nodes);
  for (const node of all) if (node.parent) all.add(node.parent);
  return all;
}

/** What the state says to colour and pick out. @param {Model} model */
function readLook(model) {
  const metrics = METRICS.filter((metric) => metric.rows(model).length);
  const metric = metrics.find(({ id }) => id === state.get("metric")) ?? metrics[0] ?? METRICS[0];
  const source = model.sources.find(({ label }) => label === state.get("source"));
  const values = measure(model, metric, source);
  const subject = selected(model);
  const node = subject && model.nodes.find((each) => isSubject(subject, { node: each }));
  const [up, down] = node ? [reach(model, node, "up"), reach(model, node, "down")] : [];
  const matches = matcher("nodes");
  const found = state.get("nodes")
    ? model.nodes.filter((each) => matches(each.name)).sort((a, b) => naturalOrder(a.path, b.path))
    : undefined;
  const related =
    node && up && down && !scopesOf(model).has(node)
      ? [node, ...up.nodes, ...down.nodes]
      : undefined;
  const picked = found ?? related;
  // A closed scope has the colour of the hottest node in it, so that one legend suits both.
  const heats = measure(
    model,
    { ...metric, combine: (a, b) => (Math.abs(a) > Math.abs(b) ? a : b) },
    source,
  );
  // A scope's own time, such as a network's between its layers, would wash out what it holds.
  const leaves = [...heats].filter(([each]) => !scopesOf(model).has(each));
  const peak = largest(leaves, ([, heat]) => Math.abs(heat));
  return {
    metric,
    source,
    values,
    heats,
    peak,
    node,
    up,
    down,
    found,
    picked: picked && withScopes(picked),
  };
}

/** @type {(model: Model, current: () => ReturnType<typeof readLook>) => GraphCanvas} */
function makeCanvas(model, current) {
  const traffic = new Map(model.rows("graph_traffic").map((row) => [row.edge, row]));
  return new GraphCanvas(model, {
    node(node) {
      const { metric, values, heats, peak, picked, node: chosenNode } = current();
      const value = values.get(node);
      // The square root keeps the middling nodes apart when one dwarfs them.
      const level = heats.get(node) ?? 0;
      const heat = metric.signed ? changeColor(level, peak) : ramp(HEAT, Math.sqrt(level / peak));
      return {
        fill:
          value === undefined ? theme.surface : theme.dark ? mix(heat, theme.surface, 0.15) : heat,
        caption: value === undefined ? undefined : metric.format(value),
        outline: node === chosenNode ? theme.accent : undefined,
        faded: picked && !picked.has(node),
      };
    },
    edge(row) {
      const { up, down, picked, source } = current();
      // In a loop an edge is both, and shows as the nearer.
      const [above, below] = [up, down].map((side) => side?.edges.get(row) ?? Infinity);
      const color = above < below ? UPSTREAM : below < Infinity ? DOWNSTREAM : undefined;
      const records = !source && traffic.get(row.edge)?.records;
      return { color, faded: picked && !color, caption: records ? showCount(records) : undefined };
    },
    tip: (node) => ({ title: node.name, facts: nodeFacts(model, node, current().source) }),
  });
}

/** @type {(model: Model, graph: GraphCanvas, found: HTMLElement, step: (by: 1 | -1) => void) => HTMLElement} */
function makeToolbar(model, graph, found, step) {
  /** @type {Choices} */
  const metrics = METRICS.filter((metric) => metric.rows(model).length).map(({ id, title }) => [
    id,
    title,
  ]);
  /** @type {Choices} */
  const sources = [...model.sources].sort(sourceOrder).map(({ label }) => [label, label]);
  return toolbar(
    metrics.length > 1 && picker("metric", "Colour by", metrics),
    sources.length > 1 &&
      picker("source", "Figures of", [["", `All ${sourceWord(model)}s`], ...sources]),
    searchBox("nodes", "Search the graph", step),
    found,
    spacer(),
    scopesOf(model).size > 1 &&
      h(
        "div.segments",
        button("Open all", () => graph.openAll(true)),
        button("Close all", () => graph.openAll(false)),
      ),
    zoomButtons(
      "graph",
      () => graph.zoom(1 / 1.5),
      () => graph.zoom(1.5),
      () => graph.fit(),
    ),
    button("Save image", () => graph.surface.save()),
  );
}

/** @type {(model: Model, look: ReturnType<typeof readLook>) => import("../../ui/dom.js").Child[]} */
function legend(model, { metric, peak, node, source }) {
  return [
    ...(metric.signed
      ? changeLegend(metric.title, peak, showTime)
      : peak
        ? heatLegend(metric.title, peak, metric.format)
        : []),
    node && h("span.after", swatch(UPSTREAM), "upstream"),
    node && h("span.after", swatch(DOWNSTREAM), "downstream"),
    spacer(),
    h(
      "span.note",
      `${model.rows("graph_traffic").length && !source ? "Numbers on channels are records, or batches if arranged · " : ""}Drag to pan · wheel to zoom · double-click a scope to open or close it`,
    ),
  ];
}

/** @type {(root: HTMLElement, graph: GraphCanvas, chosenNode: () => GraphNode | undefined) => void} */
function listenForKeys(root, graph, chosenNode) {
  /** @param {(node: GraphNode) => void} act */
  const withNode = (act, node = chosenNode()) => node && act(node);
  /** @type {Record<string, () => unknown>} */
  const actions = {
    w: () => graph.zoom(1.25),
    s: () => graph.zoom(0.8),
    0: () => graph.fit(),
    f: () => withNode((node) => graph.reveal(node)),
    Enter: () => withNode((node) => graph.toggle(node)),
    ArrowLeft: () => graph.pan(-PAN_PIXELS, 0),
    ArrowRight: () => graph.pan(PAN_PIXELS, 0),
    ArrowUp: () => graph.pan(0, -PAN_PIXELS),
    ArrowDown: () => graph.pan(0, PAN_PIXELS),
  };
  root.addEventListener("viewkey", (event) => {
    const action = actions[/** @type {KeyboardEvent} */ (event).key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** @type {View["mount"]} */
function mount(root, model) {
  let look = readLook(model);
  const graph = makeCanvas(model, () => look);
  const [found, side, status] = [
    h("span.note", { role: "status" }),
    h("aside.side"),
    h("div.status"),
  ];
  /** @param {1 | -1} by */
  const step = (by) => {
    const { found: nodes = [], node } = readLook(model);
    const place = node ? nodes.indexOf(node) : -1;
    const next = nodes.at((place < 0 ? Math.min(by, 0) : place + by) % nodes.length);
    if (next) state.go({ ...selecting({ node: next }), reveal: 1 });
  };
  const missing = whyNoGraph(model);
  if (missing) root.append(h("div.split", h("p.empty", missing), side));
  else
    root.append(
      makeToolbar(model, graph, found, step),
      h("div.split", graph.element, side),
      status,
    );

  listenForKeys(root, graph, () => look.node);

  const restyle = whenChanged(() => {
    look = readLook(model);
    found.textContent = look.found ? counted(look.found.length, "match", "matches") : "";
    fill(status, legend(model, look));
  });
  const describe = whenChanged(() => {
    fill(side, look.node ? nodePanel(model, look.node, look.source) : topPanel(model, look.source));
    side.hidden = !side.firstChild;
  });
  return () => {
    restyle(...["metric", "source", "name", "node", "nodes"].map(state.get));
    describe(look.node, look.source);
    if (takeReveal() && look.node) graph.reveal(look.node);
    graph.update();
  };
}

/** @type {View} */
export const graphView = {
  id: "graph",
  title: "Graph",
  hasData: (model) => model.rows("graph_scopes").length > 0 || !!whyNoGraph(model),
  shows: (model, subject) => model.nodes.some((node) => isSubject(subject, { node })),
  keys: [
    ["W S", "Zoom in and out"],
    ["↑ ↓ ← →", "Pan"],
    ["F, 0", "Go to the selection; show all"],
    ["Enter", "Open or close the selected scope"],
  ],
  mount,
};
