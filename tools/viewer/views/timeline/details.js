// The panel under the tracks: the selected span, or the marked range.

/** @import { Span } from "../../model/spans.js" */
/** @import { Child, Fact } from "../../ui/dom.js" */
/** @import { Scene } from "./scene.js" */
import { flowsAt } from "../../model/flows.js";
import { openState, scheduledProcess, spanName } from "../../model/names.js";
import { measureRange } from "../../model/spans.js";
import { unpackDetails } from "../../model/unpack.js";
import { SELF_HELP, TOTAL_HELP, countColumn, nameColumn, timeColumn } from "../../ui/columns.js";
import { button, copyButton, matcher, spacer } from "../../ui/controls.js";
import { facts, fill, h, swatch } from "../../ui/dom.js";
import { counted, showCount, showMoment, showTime } from "../../ui/format.js";
import { isSubject, selected, selecting, subjectLinks } from "../../ui/selection.js";
import { refresh, state } from "../../ui/state.js";
import { Table } from "../../ui/table.js";
import { labelColor } from "./scene.js";

const MOST_ARGUMENTS = 500;
const MOST_FLOWS = 20;
const TIME_DETAILS = {
  cpu_dur: "On a CPU",
  sleeping: "Had slept for",
  blocked: "Had been blocked for",
  preempted: "Had been preempted for",
  wakeup: "Wake-up latency",
};

/** @param {Child[]} children */
function header(...children) {
  const close = button("×", () => state.go({ ...selecting(), range: undefined }), "Close");
  const element = h("header", children, close);
  for (const each of element.querySelectorAll("button")) each.classList.add("quiet");
  return element;
}

/** Nested objects become dotted keys. @type {(value: any, key: string) => Fact[]} */
function flatten(value, key) {
  if (value && typeof value === "object" && !Array.isArray(value))
    return Object.entries(value).flatMap(([name, inner]) =>
      flatten(inner, key ? `${key}.${name}` : name),
    );
  return [[key, value && typeof value === "string" ? value : JSON.stringify(value)]];
}

/** @type {(scene: Scene, span: Span) => Child} */
function flowList(scene, span) {
  /** @type {(near: "from" | "to", far: "from" | "to", term: string) => Fact[]} */
  const list = (near, far, term) =>
    flowsAt(scene.model, span, near)
      .slice(0, MOST_FLOWS)
      .map((flow) => {
        const end = flow[far];
        const name = spanName(end.index < 0 ? end.name : end.line.labelOf(end.index).name);
        const follow = (/** @type {Event} */ event) => (event.preventDefault(), scene.goTo(end));
        const about = [
          end.line.track.label,
          flow.row.records && counted(flow.row.records, "item"),
          `latency ${showTime(flow.row.latency ?? 0)}`,
        ];
        return [
          term,
          h(
            "span",
            end.index < 0 ? name : h("a", { href: "#", onclick: follow }, name),
            h("span.note.after", about.filter(Boolean).join(", ")),
          ),
        ];
      });
  return (
    scene.chain.length &&
    h(
      "div",
      h("h3", "Flows", h("span.note.after", `${showCount(scene.chain.length)} in the chain`)),
      facts([...list("to", "from", "From"), ...list("from", "to", "To")]),
    )
  );
}

/** @param {Span} span */
export function durationText({ line, index }) {
  const [label, dur] = [line.labelOf(index), line.dur[index]];
  if (label.open) return `${showTime(dur)}, and ${openState(label)}`;
  return dur ? showTime(dur) : "an instant";
}

/** What the timeline itself holds. @type {(scene: Scene, span: Span) => Fact[]} */
function drawnFacts({ model }, span) {
  const { line, index } = span;
  const label = line.labelOf(index);
  const [start, dur] = [line.start[index], line.dur[index]];
  return [
    ["Start", showMoment(start, Math.min(Math.max(dur / 100, 1), Math.abs(start) / 1000))],
    ["Duration", durationText(span)],
    dur && !label.running && ["Self", showTime(line.self[index])],
    ["Track", line.track.label],
    ["Process", scheduledProcess(model, line.track.source, label.pid)?.label],
    ["Thread id", label.tid?.toString()],
    ["Path", label.node?.path],
    ["Category", label.cat],
    ["Kind of work", label.class],
    [
      "Counts as",
      label.activity &&
        (label.activity === "idle" ? "waiting, not work" : "time that is counted elsewhere"),
    ],
  ];
}

/** @type {(span: Span, details: Record<string, any>) => Fact[]} */
function unpackedFacts({ line, index }, details) {
  const times = Object.entries(TIME_DETAILS).map(
    ([key, term]) =>
      /** @type {Fact} */ (details[key] !== undefined && [term, showTime(details[key])]),
  );
  const sinceLaunch = line.start[index] - line.track.source.shift - details.launched;
  return [
    ...times,
    ["Step", details.step?.toString()],
    ["Id", details.id?.toString()],
    details.launched !== undefined && ["Launched", `${showTime(sinceLaunch)} earlier`],
  ];
}

/** @type {(details: Record<string, any> | null) => Child} */
function argumentList(details) {
  const rows =
    details?.args === undefined ? [] : flatten(details.args, "").slice(0, MOST_ARGUMENTS);
  const body = rows.length
    ? facts(rows)
    : (!details || details.args_omitted) &&
      h("p.note", "The page had no room for them. With --detail all it keeps them.");
  return body && h("div", h("h3", "Arguments"), body);
}

/** @type {(scene: Scene, span: Span) => Child[]} */
export function spanDetails(scene, span) {
  const { model, viewport } = scene;
  const { line, index } = span;
  const label = line.labelOf(index);
  const [start, dur] = [line.start[index], line.dur[index]];
  const known = drawnFacts(scene, span);
  const columns = h("div.columns", facts(known));
  if (!label.running)
    unpackDetails(line.firstDetail + index).then((details) =>
      fill(
        columns,
        facts([...known, ...unpackedFacts(span, details ?? {})]),
        argumentList(details),
        flowList(scene, span),
      ),
    );
  const zoom = dur && button("Zoom to it", () => state.go(viewport.framing(start, start + dur)));
  return [
    header(
      h("h2", swatch(labelColor(label)), spanName(label.name)),
      subjectLinks(model, label),
      spacer(),
      zoom,
    ),
    columns,
  ];
}

/** @type {(scene: Scene, range: {from: number, to: number}) => {content: Child[], table: Table}} */
export function rangeDetails(scene, { from, to }) {
  const matches = matcher("tracks");
  // Async spans are waits that overlap the threads' work, and would drown it.
  const lines = [...scene.itemOfTrack.values()].flatMap(({ line, name }) =>
    line && !line.originals && (matches(line.track.label) || matches(name)) ? [line] : [],
  );
  const working = lines.filter(({ track }) => track.kind !== "async");
  const { rows, folded } = measureRange(working.length ? working : lines, from, to);
  const columns = [
    nameColumn("Name"),
    countColumn("Count", "count"),
    timeColumn("Self", "self", { bar: true, width: 110, help: SELF_HELP }),
    timeColumn("Total", "total", { help: TOTAL_HELP }),
    timeColumn("Longest", "max"),
  ];
  const table = new Table(
    {
      label: "Spans in the range",
      columns,
      sortKey: "range-sort",
      sortBy: "Self",
      isAside: (row) => !!row.activity,
      isSelected: (row) => isSubject(selected(scene.model), row),
      onSelect: (row) => state.go(selecting(row)),
    },
    rows,
  );
  const step = (to - from) / 100;
  const content = [
    header(
      h("h2", `${showTime(to - from)} from ${showMoment(from, step, to)}`),
      h(
        "span.note",
        `time inside the range, on ${state.get("tracks") ? "the filtered tracks" : "all tracks"}${working.length && working.length < lines.length ? " but async ones" : ""}`,
      ),
      spacer(),
      button("Zoom to it", () => state.go(scene.viewport.framing(from, to, 0.05))),
      copyButton("Copy as CSV", () => table.csv()),
    ),
    folded.count >= 0.5 &&
      h(
        "p.warning",
        `Approximate: about ${counted(Math.round(folded.count), "shorter span")} here are only density. Their time counts as their parents' self time${folded.busy >= 1 ? `, or for about ${showTime(folded.busy)} not at all` : ""}.`,
      ),
    table.element,
  ];
  return { content, table };
}

/** A handle that sets the height of `panel`. @param {HTMLElement} panel */
export function makeGrip(panel) {
  const grip = h("div.grip");
  grip.onpointerdown = (event) => grip.setPointerCapture(event.pointerId);
  grip.onpointermove = (event) => {
    if (!grip.hasPointerCapture(event.pointerId)) return;
    panel.style.height = `${panel.getBoundingClientRect().bottom - event.clientY}px`;
    refresh();
  };
  return grip;
}
