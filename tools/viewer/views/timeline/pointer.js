// What the pointer does on the tracks.

/** @import { Row } from "../../model/types.js" */
/** @import { Span } from "../../model/spans.js" */
/** @import { Fact } from "../../ui/dom.js" */
/** @import { Drag, Target } from "../../ui/surface.js" */
/** @import { TrackRow } from "./layout.js" */
/** @import { Scene } from "./scene.js" */
import { clamp, firstAbove } from "../../model/collections.js";
import { sampleLoad } from "../../model/loads.js";
import { scheduledProcess, spanName } from "../../model/names.js";
import { counted, formatForUnit, showCount, showNumber, showTime } from "../../ui/format.js";
import { selecting } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { durationText } from "./details.js";
import { PIN_WIDTH } from "./draw.js";
import { RULER, depthAt, isDeep } from "./layout.js";

const SLACK_PIXELS = 4;

const clearSelection = () => state.go({ ...selecting(), range: undefined, cursor: undefined });

/** @type {(scene: Scene, row: TrackRow, x: number) => Target} */
function nameTarget(scene, { item, pinned, open }, x) {
  if (item.track && x > scene.viewport.left - PIN_WIDTH)
    return {
      tip: { title: pinned ? "Unpin" : "Pin to the top" },
      click: () => state.toggle("pins", item.id),
    };
  const deep = item.line && isDeep(item.line);
  /** @type {Fact[]} */
  const facts = [
    item.line && ["Spans", showCount(item.line.row.count)],
    item.series && ["Peak", formatForUnit(item.track?.unit)(item.series.max)],
    item.loads && ["Busy", item.note],
  ];
  const note = deep
    ? `Click to ${open ? "shrink the deepest of" : "show all"} its ${item.line?.depths} levels.`
    : undefined;
  const click = item.children?.length || deep ? () => state.toggle("toggled", item.id) : undefined;
  return { tip: { title: item.track?.label ?? item.name, facts, note }, click };
}

/** @type {(scene: Scene, span: Span) => Target} */
function spanTarget(scene, span) {
  const { line, index } = span;
  const label = line.labelOf(index);
  const [start, dur] = [line.start[index], line.dur[index]];
  /** @type {Fact[]} */
  const facts = [
    ["Duration", durationText(span)],
    line.self[index] !== dur && !label.running && ["Self", showTime(line.self[index])],
    ["Process", scheduledProcess(scene.model, line.track.source, label.pid)?.label],
    line.track.cpu !== undefined && ["On", line.track.label],
    ["Within", label.node?.parent?.path],
  ];
  return {
    tip: { title: spanName(label.name), facts },
    click: () => scene.select(span),
    doubleClick: () => dur && state.go(scene.viewport.framing(start, start + dur)),
  };
}

/** @type {(series: Row, name: string, time: number) => Target["tip"]} */
function counterTip({ track, ts, value, low, high }, name, time) {
  const at = firstAbove(ts, time - track.source.shift) - 1;
  const format = formatForUnit(track.unit);
  if (at < 0) return undefined;
  return {
    title: name,
    facts: [
      ["Value", format(value[at])],
      low[at] !== high[at] && ["Around here", `${format(low[at])} to ${format(high[at])}`],
    ],
  };
}

/** @type {(scene: Scene, x: number, y: number) => Target | undefined} */
export function targetAt(scene, x, y) {
  const { viewport } = scene;
  const row = scene.rowAt(y);
  if (!row)
    return {
      cursor: y < RULER && x >= viewport.left ? "col-resize" : "default",
      click: clearSelection,
    };
  if (x < viewport.left) return nameTarget(scene, row, x);
  const { line, series, loads, children, name, id } = row.item;
  const time = viewport.time(x);
  const pixel = viewport.length / viewport.width;
  const index = line?.near(depthAt(row, y - scene.topOf(row)), time, SLACK_PIXELS * pixel) ?? -1;
  if (line && index >= 0) return spanTarget(scene, line.originals?.[index] ?? { line, index });
  if (children) {
    const [load] = sampleLoad(loads ?? [], time - pixel, time + pixel, 1);
    const tip = loads?.length
      ? {
          title: name,
          facts: [/** @type {Fact} */ (["Busy at once", showNumber(Number(load.toFixed(2)))])],
        }
      : undefined;
    return { tip, click: () => state.toggle("toggled", id) };
  }
  const folded = line?.folded;
  const bucket = folded ? Math.floor((time - folded.start) / folded.width) : -1;
  const tip =
    folded && (folded.count[bucket] > 0 || folded.stacked[bucket] > 0)
      ? {
          title: `${counted(folded.count[bucket], "shorter span")} within ${showTime(folded.width)}`,
          note: "Shown as density. The command below the timeline draws them in full.",
        }
      : series && counterTip(series, name, time);
  return { tip, cursor: "default", click: clearSelection };
}

/** Dragging pans; on the ruler or with Shift it marks a range. @type {(scene: Scene, x: number, y: number, event: PointerEvent) => Drag} */
export function dragFrom(scene, x, y, event) {
  const { viewport, scroll } = scene;
  const { from, to, length, left, width } = viewport;
  if (x >= left && (y < RULER || event.shiftKey)) {
    state.go({ ...selecting(), range: undefined, marking: 1 });
    return {
      move(toX) {
        const ends = [x, toX].map((end) =>
          Math.round(viewport.time(clamp(end, left, left + width))),
        );
        state.set({ range: ends.sort((a, b) => a - b).join(" ") });
      },
      end: () => state.set({ marking: undefined }),
    };
  }
  return {
    move(toX, toY) {
      const distance = x < left ? 0 : ((x - toX) / width) * length;
      viewport.show(from + distance, to + distance);
      scene.scrollTo(scroll + y - toY);
    },
  };
}

/** The wheel scrolls the tracks; it zooms with Ctrl, on the ruler, or when there is nothing to scroll. @type {(scene: Scene, event: WheelEvent) => void} */
export function turnWheel({ viewport, stage }, event) {
  const unit = event.deltaMode ? 16 : 1;
  const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  const scrolls = stage.scrollHeight > stage.clientHeight && event.offsetY >= RULER;
  if (sideways) viewport.pan((event.deltaX || event.deltaY) * unit);
  else if (event.ctrlKey || event.metaKey || !scrolls)
    viewport.zoom(
      Math.exp(clamp(event.deltaY * unit, -40, 40) / 150),
      viewport.time(Math.max(event.offsetX, viewport.left)),
    );
  else return;
  event.preventDefault();
}
