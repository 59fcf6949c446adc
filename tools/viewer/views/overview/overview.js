// The first page: what was traced, what stands out, and how far the rest can be trusted.

/** @import { Model, Row, View } from "../../model/types.js" */
import { groupBy, largest, sum } from "../../model/collections.js";
import { sourceWord } from "../../model/names.js";
import { card, link } from "../../ui/controls.js";
import { fill, h, whenChanged } from "../../ui/dom.js";
import { capitalized, counted, showCount, showTime } from "../../ui/format.js";
import { theme } from "../../ui/colors.js";
import { openViews, subjectLinks } from "../../ui/selection.js";
import { inputCard, limitsCard, problemsCard } from "./inputs.js";
import { counterCharts, loadCharts, rankingCharts } from "./summaries.js";

const FINDINGS_AT_FIRST = 7;

/** @param {Model} model */
function tiles(model) {
  const { counts } = model;
  const longest = largest(model.sources, (source) => (source.last ?? 0) + source.shift);
  const processes = groupBy(
    model.tracks.filter((track) => typeof track.pid === "number" && track.kind !== "device"),
    (track) => `${track.source.id} ${track.pid}`,
  );
  const word = sourceWord(model);
  const summaries = model
    .rows("tracks")
    .filter((row) => row.activity === "derived" && row.track.kind === "thread").length;
  /** @type {[string, number | false | undefined][]} */
  const figures = [
    [`${capitalized(word)}s`, counts.sources > 1 && counts.sources],
    ["CPUs", counts.cpu],
    [
      "Processes",
      !model.omitted("timelines").count &&
        processes.size > counts.sources &&
        Math.max(processes.size, model.rows("processes").length),
    ],
    [
      "Threads",
      word !== "worker" &&
        Math.max(
          counts.thread - summaries,
          model.rows("threads").length + model.omitted("threads").count,
        ),
    ],
    ["Device streams", counts.device],
    ...["dataflows", "operators", "channels", "arrangements"].map(
      (field) =>
        /** @type {[string, number]} */ ([
          capitalized(field),
          sum(model.rows("programs"), (row) => row[field]),
        ]),
    ),
    ["Layers", model.nodes.filter((node) => node.kind === "layer").length],
    ["Spans", counts.spans],
    ["Counters", counts.counter],
    [
      word === "worker" ? "Messages" : "Flows",
      sum(model.rows("flow_stats"), (row) => row.count) + model.omitted("flow_stats").weight,
    ],
  ];
  /** @type {(term: string, value: string) => HTMLElement} */
  const tile = (term, value) => h("div", h("dt", term), h("dd", value));
  return h(
    "dl.tiles.wide",
    longest > 0 && tile(model.sessions > 1 ? "Longest recording" : "Duration", showTime(longest)),
    figures.map(([term, count]) => count && tile(term, showCount(count))),
  );
}

/** @param {Model} model */
function banners(model) {
  const damage = model.rows("problems").find((row) => row.damage);
  /** @type {(kind: string, title: string, text: string) => HTMLElement} */
  const banner = (kind, title, text) => h(`p.banner.wide.${kind}`, h("strong", title), " ", text);
  const cause = damage
    ? `${capitalized(damage.message ?? damage.what)}.`
    : "The input ended early or could not all be read.";
  return [
    model.partial &&
      banner(
        "warning",
        "This report is partial.",
        `${cause} The figures cover only what could be read.`,
      ),
    ...model.rows("filters").map(({ command, from, to }) => {
      const window =
        from === undefined && to === undefined
          ? ""
          : `, from ${showTime(from ?? 0)} to ${to === undefined ? "the end" : showTime(to)}`;
      return banner(
        "",
        "This report is filtered.",
        `Its figures cover only what “${command}” kept${window}.`,
      );
    }),
    model.excerpt &&
      banner(
        "",
        "This report is of an excerpt.",
        "Its figures cover only the records that were selected from the trace.",
      ),
    !model.partial &&
      openViews.length === 1 &&
      banner("", "Nothing to draw.", "The input holds no spans or counters."),
  ];
}

/** @type {(model: Model, finding: Row) => HTMLElement | undefined} */
function evidence(model, { node, name, track, source }) {
  const links =
    (node || name !== undefined) && subjectLinks(model, { node, name: node?.name ?? name });
  if (links && links.firstChild) return links;
  const place =
    track ?? model.tracks.find((each) => each.source === source && (!name || each.thread === name));
  if (!place || !openViews.some(({ id }) => id === "timeline")) return undefined;
  return h("span.links", link({ view: "timeline", track: place.id }, "Timeline"));
}

/** @param {Model} model */
function findingsCard(model) {
  const items = model.rows("findings").map((finding) =>
    h(
      "li",
      h(
        "span.tag",
        capitalized(finding.kind ?? "finding")
          .replaceAll("_", " ")
          .replace("Cpu", "CPU"),
      ),
      h("p", finding.text),
      evidence(model, finding),
    ),
  );
  const rest = items.splice(FINDINGS_AT_FIRST);
  return (
    items.length &&
    card(
      "What stands out",
      { wide: true },
      h("ul.sentences", items),
      rest.length &&
        h("details", h("summary", counted(rest.length, "more finding")), h("ul.sentences", rest)),
    )
  );
}

/** @type {View} */
export const overviewView = {
  id: "overview",
  title: "Overview",
  hasData: () => true,
  mount(root, model) {
    const cards = h("div.cards", { tabIndex: -1 });
    root.append(cards);
    const build = whenChanged(() =>
      fill(
        cards,
        tiles(model),
        banners(model),
        findingsCard(model),
        rankingCharts(model),
        counterCharts(model),
        loadCharts(model),
        problemsCard(model),
        inputCard(model),
        limitsCard(model),
      ),
    );
    return () => build(theme.dark);
  },
};
