// One machine over the whole run: its memory, its other counters, and what it is.

/** @import { Row, View } from "../../model/types.js" */
/** @import { Machine } from "./machines.js" */
/** @import { Choices } from "../../ui/controls.js" */
import { groupBy, largest, naturalOrder } from "../../model/collections.js";
import { processName } from "../../model/names.js";
import { theme } from "../../ui/colors.js";
import { card, chosen, picker, segments, spacer, toolbar } from "../../ui/controls.js";
import { facts, fill, h, whenChanged } from "../../ui/dom.js";
import { showBytes, showValue } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { counterCards, readable } from "./counters.js";
import { machinesBySession } from "./machines.js";
import { SCALES, figuresOf, isOnDevice, memoryCards, processCards } from "./memory.js";

/** @param {Row} row */
const isOfProcess = (row) => row.track.memory && row.track.pid !== undefined && !isOnDevice(row);

/** The largest first; none unless several have memory. @type {(machine: Machine) => Choices} */
function processChoices({ series }) {
  const rows = figuresOf(series.filter(isOfProcess)).flatMap((figure) => figure.rows);
  const names = new Map(rows.map(({ track }) => [String(track.pid), processName(track)]));
  return names.size > 1 ? [["", "All processes"], ...names] : [];
}

/** @param {Row[]} rows */
function factCards(rows) {
  const sections = [...groupBy(rows, (row) => String(row.section))];
  return sections
    .sort(([a], [b]) => naturalOrder(a, b))
    .map(([section, pairs]) => {
      const texts = pairs.map(({ key, value }) => {
        const isSize = typeof value === "number" && /_max$|memory|mem$/i.test(key);
        const text = isSize ? showBytes(value) : showValue(value);
        return /** @type {[string, string]} */ ([readable(key), text]);
      });
      const inOrder = [...new Map(texts)].sort(([a], [b]) => naturalOrder(a, b));
      return card(readable(section), {}, facts(inOrder));
    });
}

/** @param {Row[]} series of one source */
function rangeOf(series) {
  const shift = series[0]?.track.source.shift;
  const from = shift - largest(series, (row) => -row.ts[0], -Infinity);
  return { from, to: largest(series, (row) => shift + row.ts.at(-1), from + 1) };
}

/** `process` is undefined if there is no choice, and "" for all.
 * @type {(machine: Machine, process?: string) => import("../../ui/dom.js").Child[]} */
function cardsOf(machine, process) {
  const range = rangeOf(machine.series);
  const series = machine.series.filter((row) => !process || String(row.track.pid) === process);
  const parts = groupBy(series, (row) =>
    process === "" && isOfProcess(row) ? "processes" : row.track.memory ? "memory" : "others",
  );
  const memory = memoryCards(parts.get("memory") ?? [], range);
  return [
    !series.length && h("p.note.wide", "No samples were recorded."),
    ...memory.main,
    ...(process === "" ? processCards(parts.get("processes") ?? [], range) : []),
    ...counterCards(parts.get("others") ?? [], range),
    memory.addresses,
    ...factCards(machine.facts),
  ];
}

/** @type {View["mount"]} */
function mount(root, model) {
  const sessions = machinesBySession(model);
  /** @type {Choices} */
  const sessionChoices = [...sessions.keys()].map((name) => [name, name]);
  const [bar, cards] = [toolbar(), h("div.cards", { tabIndex: -1 })];
  root.append(bar, cards);
  const build = whenChanged(() => {
    const machines = sessions.get(chosen("session", sessionChoices)) ?? [];
    /** @type {Choices} */
    const machineChoices = machines.map(({ source, name }) => [source.id, name]);
    const machine =
      machines.find(({ source }) => source.id === state.get("machine")) ?? machines[0];
    const processes = processChoices(machine);
    fill(
      bar,
      picker("session", "Session", sessionChoices, { machine: undefined, process: undefined }),
      picker("machine", "Machine", machineChoices, { process: undefined }),
      processes.length && picker("process", "Process", processes),
      spacer(),
      machine.series.some((row) => row.track.limit) && segments("scale", "Memory scale", SCALES),
    );
    fill(cards, cardsOf(machine, processes.length ? chosen("process", processes) : undefined));
  });
  const keys = ["session", "machine", "process", "figure", "scale"];
  return () => build(theme.dark, ...keys.map(state.get));
}

/** @type {View} */
export const systemView = {
  id: "system",
  title: "System",
  hasData: (model) => machinesBySession(model).size > 0,
  mount,
};
