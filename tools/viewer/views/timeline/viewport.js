// The stretch of time on screen, kept in the state as `from` and `to`.

/** @import { Model } from "../../model/types.js" */
import { clamp } from "../../model/collections.js";
import { state } from "../../ui/state.js";

const SHORTEST_NS = 20;

export class Viewport {
  /** The pixels that time runs across. */
  left = 0;
  width = 1;
  from = 0;
  to = 1;

  /** @param {Model} model */
  constructor(model) {
    const margin = Math.ceil((model.end - model.start) * 0.004);
    this.whole = {
      from: model.start - margin,
      to: Math.max(model.end + margin, model.start + SHORTEST_NS),
    };
    this.read();
  }

  get length() {
    return this.to - this.from;
  }

  read() {
    Object.assign(
      this,
      this.#within(state.number("from", this.whole.from), state.number("to", this.whole.to)),
    );
  }

  /** @type {(time: number) => number} */
  x = (time) => this.left + ((time - this.from) / this.length) * this.width;

  /** @type {(x: number) => number} */
  time = (x) => this.from + ((x - this.left) / this.width) * this.length;

  /** The change of state that shows a range. @type {(from: number, to: number) => {from?: number, to?: number}} */
  showing = (from, to) => {
    const range = this.#within(from, to);
    return range.to - range.from >= this.whole.to - this.whole.from
      ? { from: undefined, to: undefined }
      : range;
  };

  /** The same, with room around it. @type {(from: number, to: number, margin?: number) => {from?: number, to?: number}} */
  framing = (from, to, margin = 0.15) =>
    this.showing(from - (to - from) * margin, to + (to - from) * margin);

  /** @type {(from: number, to: number) => void} */
  show = (from, to) => {
    state.set(this.showing(from, to));
    this.read();
  };

  /** @type {(factor: number, around?: number) => void} */
  zoom = (factor, around = this.from + this.length / 2) => {
    const scale = Math.max(factor, SHORTEST_NS / this.length);
    this.show(around - (around - this.from) * scale, around + (this.to - around) * scale);
  };

  /** @param {number} pixels */
  pan(pixels) {
    const distance = (pixels / this.width) * this.length;
    this.show(this.from + distance, this.to + distance);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #within(from, to) {
    const length = clamp(Math.round(to - from), SHORTEST_NS, this.whole.to - this.whole.from);
    const start = clamp(
      Math.round((from + to - length) / 2),
      this.whole.from,
      this.whole.to - length,
    );
    return { from: start, to: start + length };
  }
}

/** The range that was dragged over. */
export function markedRange() {
  const [from, to] = state.list("range").map(Number);
  return to > from ? { from, to } : undefined;
}
