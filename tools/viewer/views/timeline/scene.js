// What the timeline's drawing, pointer and keys all work from.

/** @import { Label, Model, Track } from "../../model/types.js" */
/** @import { Span } from "../../model/spans.js" */
/** @import { Flow } from "../../model/flows.js" */
/** @import { Item } from "./groups.js" */
/** @import { TrackRow } from "./layout.js" */
import { clamp } from "../../model/collections.js";
import { chainOf } from "../../model/flows.js";
import { spanAtKey, spanKey } from "../../model/spans.js";
import { mix, nameColor, pixel, theme } from "../../ui/colors.js";
import { matcher } from "../../ui/controls.js";
import { h, whenChanged } from "../../ui/dom.js";
import { isSubject, selected, selecting } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { buildGroups } from "./groups.js";
import { LEVEL, Layout, RULER, allItems, isDeep, levelHeight, levelTop } from "./layout.js";
import { Viewport } from "./viewport.js";

/** On a CPU, a span has its process's colour. @param {Label} label */
export function labelColor({ name, pid, tid, activity, open }) {
  if (activity === "idle") return theme.idle;
  const color = nameColor(tid === undefined ? name : String(pid));
  return activity || open ? mix(color, theme.dark ? "#8a919c" : "#ffffff", 0.45) : color;
}

export class Scene {
  stage = h("div.stage", { tabIndex: 0, "aria-label": "Tracks" });
  /** Makes the stage as tall as its rows. */
  filler = h("div");
  scroll = 0;
  /** @type {Span | undefined} */
  span;
  /** The selected span, and the same on its thread's row if it is a CPU's. @type {Span[]} */
  outlined = [];
  /** @type {Flow[]} */
  chain = [];
  /** Flags the labels that the search or the selection picks out. @type {Uint8Array | undefined} */
  wanted;
  /** For each label. */
  pixels = new Uint32Array();

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.viewport = new Viewport(model);
    this.groups = buildGroups(model);
    this.layout = new Layout([]);
    /** @type {Map<Track | undefined, Item>} */
    this.itemOfTrack = new Map(allItems(this.groups).map((item) => [item.track, item]));
    this.itemOfTrack.delete(undefined);
    this.stage.onscroll = () =>
      Math.abs(this.stage.scrollTop - this.scroll) >= 1 && this.scrollTo(this.stage.scrollTop);
  }

  #arrange = whenChanged(() => (this.layout = new Layout(this.groups)));

  #findSpan = whenChanged(() => {
    const span = (this.span = spanAtKey(this.model, state.get("span")));
    this.chain = span ? chainOf(this.model, span) : [];
    this.outlined = span ? [span] : [];
    for (const { line } of span?.line.track.kind === "cpu" ? this.itemOfTrack.values() : []) {
      const index =
        line?.originals?.findIndex(
          (each) => each.line === span?.line && each.index === span.index,
        ) ?? -1;
      if (line && index >= 0) this.outlined.push({ line, index });
    }
  });

  #findWanted = whenChanged(() => {
    const [subject, matches] = [selected(this.model), matcher("find")];
    /** @type {(label: Label) => boolean} */
    const isWanted = state.get("find")
      ? (label) => matches(label.name)
      : (label) => isSubject(subject, label);
    this.wanted =
      subject || state.get("find")
        ? Uint8Array.from(this.model.labels, (label) => Number(isWanted(label)))
        : undefined;
  });

  #paintLabels = whenChanged(() => {
    /** @type {Map<string, number>} */
    const known = new Map();
    this.pixels = Uint32Array.from(this.model.labels, (label, i) => {
      const color = labelColor(label);
      if (!known.has(color)) known.set(color, pixel(color));
      const solid = known.get(color) ?? 0;
      return this.isDimmed(i) ? (solid & 0xffffff) | 0x38000000 : solid;
    });
  });

  /** Catches up with the state. */
  read() {
    this.viewport.read();
    this.#arrange(state.get("pins"), state.get("toggled"), state.get("tracks"));
    this.#findSpan(state.get("span"));
    this.#findWanted(
      state.get("find"),
      state.get("find") ? "" : `${state.get("name")} ${state.get("node")}`,
    );
    this.#paintLabels(theme.dark, this.#dims() && this.wanted);
    const overflow = Math.max(0, RULER + this.layout.height - this.stage.clientHeight);
    this.filler.style.height = `${overflow}px`;
    this.scroll = clamp(state.number("y", 0), 0, overflow);
    if (Math.abs(this.stage.scrollTop - this.scroll) >= 1) this.stage.scrollTop = this.scroll;
  }

  /** Clicking a span selects its name too, but should not make the rest fade. */
  #dims() {
    return !!state.get("find") || !this.span;
  }

  /** @param {number} label */
  isDimmed(label) {
    return !!this.wanted && !this.wanted[label] && this.#dims();
  }

  /** Pinned rows stay in place, unless they would leave no room for the others. */
  get fixedHeight() {
    return this.layout.pinnedHeight < this.stage.clientHeight * 0.6 ? this.layout.pinnedHeight : 0;
  }

  /** On the canvas. @param {TrackRow} row */
  topOf(row) {
    return RULER + row.top - (row.pinned && this.fixedHeight ? 0 : Math.round(this.scroll));
  }

  /** @param {number} y on the canvas */
  rowAt(y) {
    const place = y - RULER + (y - RULER < this.fixedHeight ? 0 : this.scroll);
    return y < RULER ? undefined : this.layout.between(place, place).at(-1);
  }

  /** The middle of a span, or of the row that hides it. @param {Span} span */
  middleOf({ line, index }) {
    const row = this.layout.rowOf(this.itemOfTrack.get(line.track));
    if (!row) return undefined;
    const depth = line.depth[index] ?? 0;
    return (
      this.topOf(row) +
      (row.item.line ? levelTop(row, depth) + levelHeight(row, depth) / 2 : row.height / 2)
    );
  }

  /** @param {number} y */
  scrollTo(y) {
    state.set({ y: Math.max(0, Math.round(y)) || undefined });
  }

  /** Opens what hides `item`, and scrolls to it. @type {(item: Item, depth?: number) => void} */
  revealItem = (item, depth = 0) => {
    this.read();
    for (let row; (row = this.layout.rowOf(item))?.item !== item; this.read())
      if (row && !row.open) state.toggle("toggled", row.item.id);
      else if (state.get("tracks")) state.set({ tracks: undefined });
      else return;
    let row = /** @type {TrackRow} */ (this.layout.rowOf(item));
    if (item.line && isDeep(item.line) && levelHeight(row, depth) < LEVEL - 1)
      state.toggle("toggled", item.id);
    this.read();
    row = this.layout.rowOf(item) ?? row;
    const y = this.topOf(row) + levelTop(row, depth);
    const [top, bottom] = [
      RULER + (row.pinned ? 0 : this.fixedHeight),
      this.stage.clientHeight - 2 * LEVEL,
    ];
    if (y < top || y > bottom)
      this.scrollTo(
        this.scroll + y - top - Math.min(levelTop(row, depth) + LEVEL, (bottom - top) / 2),
      );
  };

  /**
   * @param {Span} span
   * @param {"go" | "set"} how whether the back button undoes it
   */
  select(span, how = "go") {
    state[how]({
      ...selecting(span.line.labelOf(span.index)),
      span: spanKey(span),
      range: undefined,
    });
  }

  /** Selects `span`, and moves just enough to show it well.
   * @param {Span} span
   * @param {"go" | "set"} how
   */
  goTo(span, how = "go") {
    const { viewport } = this;
    const [start, dur] = [span.line.start[span.index], span.line.dur[span.index]];
    this.select(span, how);
    if (dur && (dur < viewport.length / 200 || dur > viewport.length))
      state.set(viewport.framing(start, start + dur, dur > viewport.length ? 0.15 : 4));
    else if (start < viewport.from || start + dur > viewport.to)
      viewport.show(start + (dur - viewport.length) / 2, start + (dur + viewport.length) / 2);
    const item = this.itemOfTrack.get(span.line.track);
    // The details panel takes its room first.
    if (item) requestAnimationFrame(() => this.revealItem(item, span.line.depth[span.index]));
  }
}
