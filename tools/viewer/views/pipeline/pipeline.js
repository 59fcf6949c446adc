// A training run: the schedule of its pipelines, and where each rank's time goes.

/** @import { Model, Row, View } from "../../model/types.js" */
/** @import { Choices } from "../../ui/controls.js" */
/** @import { Choice } from "./parts.js" */
import { groupBy, naturalOrder, sum } from "../../model/collections.js";
import { sourceOrder } from "../../model/names.js";
import { theme } from "../../ui/colors.js";
import { card, chosen, picker, toolbar } from "../../ui/controls.js";
import { fill, h, whenChanged } from "../../ui/dom.js";
import { counted, showCount } from "../../ui/format.js";
import { deviceBars, timeBars } from "./bars.js";
import { lanesChart } from "./lanes.js";
import { matrices } from "./matrices.js";

/** With more, the view opens on one step, or one pipeline. */
const [MOST_STEPS, MOST_RANKS] = [4, 16];
const VERDICTS = ["straggler", "slow_stage", "bubble"];

/** @type {(row: Row) => string} */
const pipelineOf = ({ pipeline, source }) =>
  pipeline === undefined ? "" : `${source.run} ${pipeline}`;

/** @type {(a: Row, b: Row) => number} */
const byPlace = (a, b) =>
  naturalOrder(pipelineOf(a), pipelineOf(b)) ||
  (a.stage ?? 0) - (b.stage ?? 0) ||
  sourceOrder(a.source, b.source) ||
  (a.step ?? 0) - (b.step ?? 0);

/** @type {(rows: Row[]) => Choices} */
function stepChoices(rows) {
  const steps = [...new Set(rows.map((row) => row.step))].filter((step) => step !== undefined);
  /** @type {Choices} */
  const choices = steps.sort((a, b) => a - b).map((step) => [String(step), `Step ${step}`]);
  choices.splice(steps.length > MOST_STEPS ? steps.length : 0, 0, ["all", "All steps"]);
  return choices;
}

/** In a large run the straggler's pipeline comes first. @type {(stats: Row[], findings: Row[]) => Choices} */
function pipelineChoices(stats, findings) {
  /** @type {Choices} */
  const choices = [];
  const straggler = findings.find((finding) => finding.source)?.source;
  const isLarge = new Set(stats.map((row) => row.source)).size > MOST_RANKS;
  for (const [pipeline, rows] of groupBy(stats, pipelineOf)) {
    const sources = [...new Set(rows.map((row) => row.source))];
    const names = sources.slice(0, 4).map((source) => source.label);
    const text = `Pipeline of ${names.join(", ")}${sources.length > names.length ? ", …" : ""}`;
    if (pipeline)
      choices[isLarge && sources.includes(straggler) ? "unshift" : "push"]([pipeline, text]);
  }
  choices.splice(isLarge ? choices.length : 0, 0, ["all", "All ranks"]);
  return choices;
}

/** @type {(stats: Row[], step: string, pipeline: string) => Choice} */
function choose(stats, step, pipeline) {
  const inStep = (/** @type {Row} */ row) => step === "all" || String(row.step) === step;
  const rows = stats.filter(
    (row) => inStep(row) && (pipeline === "all" || pipelineOf(row) === pipeline),
  );
  const bySource = groupBy(rows, (row) => row.source);
  return { sources: [...bySource.keys()], stats: bySource, inStep };
}

/** @param {Model} model */
function omissions(model) {
  const count = ["passes", "ranks", "devices"].reduce(
    (all, table) => all + model.omitted(table).count,
    0,
  );
  return (
    count &&
    h(
      "span.note",
      `The page had no room for ${counted(count, "record")} of later steps; choose one with --step.`,
    )
  );
}

/** @param {Model} model */
function missingArrows(model) {
  const all = sum(model.rows("traffic"), (row) => row.count ?? 0) + model.omitted("traffic").weight;
  const kept = model.rows("flows").filter((row) => row.cat === "p2p").length;
  return (
    kept < all &&
    h(
      "span.note",
      `This page has the arrows of ${showCount(kept)} of ${counted(all, "message")}; choose others with --step, --ranks or --detail.`,
    )
  );
}

/** @type {View["mount"]} */
function mount(root, model) {
  const stats = [...model.rows("ranks")].sort(byPlace);
  const findings = model.rows("findings").filter(({ kind }) => VERDICTS.includes(kind));
  const steps = stepChoices([...stats, ...model.rows("devices")]);
  const pipelines = pipelineChoices(stats, findings);
  const cards = h("div.cards", { tabIndex: -1 });
  root.append(
    toolbar(
      picker("step", "Step", steps, { lanes: undefined }),
      pipelines.length > 2 && picker("pipeline", "Pipeline group", pipelines, { lanes: undefined }),
      omissions(model) || missingArrows(model),
    ),
    cards,
  );
  const build = whenChanged(() => {
    const choice = choose(stats, chosen("step", steps), chosen("pipeline", pipelines));
    const sentences = findings.map(({ text }) => h("li", h("p", text)));
    fill(
      cards,
      sentences.length && card("What stands out", { wide: true }, h("ul.sentences", sentences)),
      choice.sources.length && [lanesChart(model, choice), timeBars(choice)],
      deviceBars(model, choice),
      matrices(model, choice),
    );
  });
  return () => build(chosen("step", steps), chosen("pipeline", pipelines), theme.dark);
}

/** @type {View} */
export const pipelineView = {
  id: "pipeline",
  title: "Pipeline",
  hasData: (model) => model.rows("ranks").length + model.rows("devices").length > 0,
  mount,
};
