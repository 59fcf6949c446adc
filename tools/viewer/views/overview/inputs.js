// The overview's account of the input, and of what the page leaves out.

/** @import { Model, Row } from "../../model/types.js" */
import { groupBy, naturalOrder, sum } from "../../model/collections.js";
import { sourceOrder, sourceWord } from "../../model/names.js";
import { textColumn, timeColumn } from "../../ui/columns.js";
import { card } from "../../ui/controls.js";
import { facts, h } from "../../ui/dom.js";
import { capitalized, counted, showCount, showTime, showValue } from "../../ui/format.js";
import { Table } from "../../ui/table.js";

const MOST_PROBLEMS = 50;

/** @type {(file?: string) => string | undefined} */
const baseName = (file) => file?.split("/").pop();

/** @param {Row[]} rows of one kind of problem */
function problemItem(rows) {
  const [{ file, line, offset, message, what, damage, source }] = rows;
  const position = line ? `, line ${showCount(line)}` : offset ? `, byte ${showCount(offset)}` : "";
  const count = sum(rows, (row) => row.count);
  const place = baseName(file) ?? source?.label;
  const where = [
    count > 1 && counted(count, "time"),
    rows.length > 1 && `in ${counted(rows.length, "source")}`,
    place && `${count > 1 ? "first " : ""}in ${place}${position}`,
  ];
  return h(
    "li",
    h(damage ? "span.tag.warning" : "span.tag", damage ? "Damage" : "Note"),
    h(
      "p",
      capitalized(message ?? what ?? ""),
      h("span.note.after", where.filter(Boolean).join(", ")),
    ),
  );
}

/** @param {Model} model */
export function problemsCard(model) {
  const kinds = [...groupBy(model.rows("problems"), (row) => row.what).values()];
  const items = kinds.slice(0, MOST_PROBLEMS).map(problemItem);
  const more = kinds.length - items.length + model.omitted("problems").count;
  const note = `what was skipped or repaired${more ? `; ${showCount(more)} more are in the text report` : ""}`;
  return (
    items.length && card("Problems in the input", { wide: true, note }, h("ul.sentences", items))
  );
}

/** One list for each section. Facts that differ between sources say so. @param {Model} model */
function infoSections(model) {
  const sections = [...groupBy(model.rows("info"), (row) => String(row.section))].sort(([a], [b]) =>
    naturalOrder(a, b),
  );
  return sections.map(([section, rows]) => {
    const keys = [...groupBy(rows, (row) => String(row.key))].sort(([a], [b]) =>
      naturalOrder(a, b),
    );
    const pairs = keys.map(([key, same]) => {
      same.sort((a, b) => (a.source && b.source ? sourceOrder(a.source, b.source) : 0));
      const values = same.map(({ value }) => showValue(value));
      const text =
        new Set(values).size === 1
          ? values[0]
          : values.map((value, i) => `${same[i].source?.label}: ${value}`).join(" · ");
      return /** @type {[string, string]} */ ([key, text]);
    });
    return h("details", h("summary", capitalized(section)), facts(pairs));
  });
}

/** @param {Model} model */
export function inputCard(model) {
  const clocks = new Map(model.rows("clocks").map((row) => [row.source, row]));
  const columns = [
    textColumn(capitalized(sourceWord(model)), "label"),
    textColumn("File", (source) => baseName(source.file)),
    textColumn("Format", "format", { width: 110 }),
    timeColumn("Starts at", (source) =>
      model.sources.length > model.sessions ? source.first + source.shift || 0 : undefined,
    ),
    timeColumn("Duration", (source) => source.last - source.first || undefined),
    timeColumn("Clock correction", (source) => clocks.get(source)?.offset),
    timeColumn("Uncertainty", (source) => clocks.get(source)?.error),
  ];
  const table = new Table(
    { label: "Sources", columns, sortKey: "sources-sort" },
    [...model.sources].sort(sourceOrder),
  );
  return (
    model.sources.length &&
    card("What was traced", { wide: true }, table.element, infoSections(model))
  );
}

/** @param {Model} model */
export function limitsCard(model) {
  const { spans, folded } = model.counts;
  const tracks = model.omitted("timelines").count;
  const names = model.omitted("names");
  /** @type {[string, string][]} */
  const others = [
    ["series", "counter"],
    ["flows", "flow"],
    ["nodes", "operator"],
    ["tracks", "track statistic"],
    ["loads", "load chart"],
    ["threads", "thread statistic"],
  ];
  const dropped = others
    .filter(([table]) => model.omitted(table).count)
    .map(([table, word]) => counted(model.omitted(table).count, word));
  if (model.counts.sources > model.sources.length)
    dropped.push(counted(model.counts.sources - model.sources.length, "source"));
  const sentences = [
    folded &&
      `The timeline holds the longest ${showCount(spans - folded)} of ${counted(spans, "span")} and draws the rest as density. Tables and the flame graph count them all.`,
    tracks && `${counted(tracks, "track")} with the least activity are not on the timeline.`,
    names.count &&
      `The tables leave out ${counted(names.count, "name")} with ${showTime(names.weight)} of self time in all.`,
    model.stacks.omitted &&
      `The flame graph gathers ${counted(model.stacks.omitted, "small call path")} under “(smaller calls)”.`,
    dropped.length && `Also left out, smallest first: ${dropped.join(", ")}.`,
    model.sessions > 1 &&
      `The input has ${showCount(model.sessions)} unrelated clocks. Each recording is drawn from its own start, so what lines up did not happen together.`,
  ].filter((text) => typeof text === "string");
  return (
    sentences.length &&
    card(
      "About this page",
      { wide: true },
      h(
        "ul.sentences",
        sentences.map((text) => h("li", text)),
      ),
    )
  );
}
