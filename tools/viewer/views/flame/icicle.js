// Draws a call tree with its root at the top, zoomed to one call. Any tree and colouring will do.

/** @import { Call } from "../../model/stacks.js" */
/** @import { Target } from "../../ui/surface.js" */
import { spanName } from "../../model/names.js";
import { theme } from "../../ui/colors.js";
import { h } from "../../ui/dom.js";
import { showTime } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { Surface, drawBox, drawText, fitText } from "../../ui/surface.js";

/**
 * @typedef {object} Look
 * @property {(call: Call) => {fill: string, text: string, outlined?: boolean}} style
 * @property {(call: Call) => Target} target
 */
/** @typedef {{call: Call, x: number, width: number, above: boolean}} Box x and width are shares of the whole */

const ROW = 21;
const MARGIN = 16;
const NARROWEST_PIXELS = 0.6;

/** The keys from the root to `call`, as the state keeps a zoom. @type {(call: Call) => string} */
export function pathOf(call) {
  const keys = [];
  for (let at = call; at.parent; at = at.parent) keys.unshift(at.key);
  return keys.join(" ");
}

/** As far along the path under `key` as this tree goes. @type {(root: Call, key: string) => Call} */
export function callAt(root, key) {
  let call = root;
  for (const step of state.list(key)) {
    const child = call.children().find((each) => each.key === step);
    if (!child) break;
    call = child;
  }
  return call;
}

/** @type {(focus: Call, narrowest: number) => Box[][]} */
function layOut(focus, narrowest) {
  /** @type {Box[][]} */
  const rows = [];
  for (let call = focus.parent; call; call = call.parent)
    rows.unshift([{ call, x: 0, width: 1, above: true }]);
  for (let row = [{ call: focus, x: 0, width: 1, above: false }]; row.length;) {
    rows.push(row);
    row = row.flatMap(({ call, x }) => {
      const boxes = [];
      for (const child of call.children()) {
        const width = child.total / focus.total;
        if (!(width >= narrowest)) break;
        boxes.push({ call: child, x, width, above: false });
        x += width;
      }
      return boxes;
    });
  }
  return rows;
}

export class Icicle {
  element = h("div.stage", { tabIndex: 0 });
  #filler = h("div");
  /** @type {Box[][]} */
  #rows = [];
  /** @type {Call | undefined} */
  #focus;

  /**
   * @param {string} label
   * @param {Look} look
   */
  constructor(label, look) {
    this.look = look;
    /** @type {Surface} */
    this.surface = new Surface({
      label,
      draw: (pen, width, height) => this.#draw(pen, width - 2 * MARGIN, height),
      target: (x, y) => {
        const share = (x - MARGIN) / (this.surface.width - 2 * MARGIN);
        const row = this.#rows[Math.floor((y + this.element.scrollTop - MARGIN) / ROW)];
        const box = row?.find((each) => share >= each.x && share < each.x + each.width);
        return box && look.target(box.call);
      },
    });
    this.element.append(this.surface.canvas, this.#filler);
    this.element.onscroll = () => this.surface.drawSoon();
  }

  /** @param {Call} focus */
  show(focus) {
    const { clientWidth, clientHeight, scrollTop } = this.element;
    const moved = focus !== this.#focus;
    if (moved) this.#rows = layOut((this.#focus = focus), NARROWEST_PIXELS / clientWidth);
    this.#filler.style.height = `${Math.max(0, this.#rows.length * ROW + 2 * MARGIN - clientHeight)}px`;
    const top = this.#rows.findIndex(([box]) => !box.above) * ROW;
    if (moved && (top < scrollTop || top > scrollTop + clientHeight * 0.7))
      this.element.scrollTop = top - 4 * ROW;
    this.surface.draw();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} room
   * @param {number} height
   */
  #draw(pen, room, height) {
    this.#rows.forEach((row, depth) => {
      const y = MARGIN + depth * ROW - Math.round(this.element.scrollTop);
      if (y < -ROW || y > height) return;
      for (const { call, x, width, above } of row) {
        const left = MARGIN + x * room;
        const wide = width * room - (width * room > 3 ? 1 : 0);
        const { fill, text, outlined } = this.look.style(call);
        drawBox(pen, fill, left, y, wide, ROW - 1, above ? 0.4 : 1);
        if (outlined) {
          Object.assign(pen, { strokeStyle: theme.text, lineWidth: 1.5 });
          pen.strokeRect(left + 0.75, y + 0.75, Math.max(0, wide - 1.5), ROW - 2.5);
        }
        if (wide < 24) continue;
        const [name, time] = [spanName(call.name), showTime(call.total)];
        const fitted = fitText(pen, name, wide - 9);
        drawText(pen, fitted, left + 5, y + ROW / 2, above ? theme.text : text);
        if (fitted !== name || pen.measureText(name + time).width + 24 > wide) continue;
        pen.globalAlpha = 0.7;
        drawText(pen, time, left + wide - 5, y + ROW / 2, above ? theme.text : text, "right");
        pen.globalAlpha = 1;
      }
    });
  }
}
