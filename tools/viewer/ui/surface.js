// A canvas that is sharp on any screen, follows its element's size, and answers the pointer.

/** @import { Tip } from "./tooltip.js" */
import { theme } from "./colors.js";
import { h } from "./dom.js";
import { showTip } from "./tooltip.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{tip?: Tip, click?: () => void, doubleClick?: () => void, cursor?: string}} Target */
/** @typedef {{move: (x: number, y: number) => void, end?: () => void}} Drag */

/**
 * All coordinates are CSS pixels.
 * @typedef {object} Painter
 * @property {string} label for screen readers, and the name of the saved image
 * @property {(pen: Pen, width: number, height: number) => void} draw
 * @property {(x: number, y: number) => Target | undefined} [target] what is under the pointer
 * @property {(x: number, y: number, event: PointerEvent) => Drag | undefined} [drag]
 * @property {boolean} [followsPointer] draw again as `pointer` moves
 */

const DRAG_THRESHOLD = 4;

export class Surface {
  /** @type {{x: number, y: number} | undefined} */
  pointer;
  width = 0;
  height = 0;
  #frame = 0;

  /** @param {Painter} painter */
  constructor(painter) {
    this.painter = painter;
    this.canvas = /** @type {HTMLCanvasElement} */ (
      h("canvas", { role: "img", "aria-label": painter.label })
    );
    this.pen = /** @type {Pen} */ (this.canvas.getContext("2d", { alpha: false }));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.canvas.addEventListener("repaint", () => this.draw());
    this.canvas.onpointermove = (event) => event.buttons || this.#hover(event);
    this.canvas.onpointerleave = () => this.#hover();
    this.canvas.onpointerdown = (event) => event.button || this.#press(event);
    this.canvas.ondblclick = (event) =>
      painter.target?.(event.offsetX, event.offsetY)?.doubleClick?.();
  }

  draw() {
    const { canvas, pen } = this;
    cancelAnimationFrame(this.#frame);
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    if (!this.width || !this.height) return;
    const [width, height] = [this.width, this.height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.save();
    pen.scale(width / this.width, height / this.height);
    pen.fillStyle = theme.surface;
    pen.fillRect(0, 0, this.width, this.height);
    pen.textBaseline = "middle";
    setFont(pen);
    this.painter.draw(pen, this.width, this.height);
    pen.restore();
  }

  drawSoon() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.draw());
  }

  /** Downloads what is drawn as a PNG, under its label. */
  save() {
    const [margin, top] = [16, 44];
    const sheet = document.createElement("canvas");
    sheet.width = (this.width + 2 * margin) * devicePixelRatio;
    sheet.height = (this.height + top + margin) * devicePixelRatio;
    const pen = /** @type {Pen} */ (sheet.getContext("2d"));
    drawBox(pen, theme.surface, 0, 0, sheet.width, sheet.height);
    pen.drawImage(
      this.canvas,
      Math.round(margin * devicePixelRatio),
      Math.round(top * devicePixelRatio),
    );
    pen.scale(devicePixelRatio, devicePixelRatio);
    setFont(pen, 14, 600);
    drawText(pen, this.painter.label, margin, top - margin, theme.text);
    const download = `${this.painter.label.toLowerCase().replace(/\W+/g, "-").slice(0, 60)}.png`;
    h("a", { download, href: sheet.toDataURL() }).click();
  }

  /** @param {PointerEvent} [event] */
  #hover(event) {
    this.pointer = event && { x: event.offsetX, y: event.offsetY };
    const target = event && this.painter.target?.(event.offsetX, event.offsetY);
    showTip(target?.tip, event);
    this.canvas.style.cursor = target?.cursor ?? (target?.click ? "pointer" : "");
    if (this.painter.followsPointer) this.drawSoon();
  }

  /** @param {PointerEvent} press */
  #press(press) {
    const { offsetX: x, offsetY: y } = press;
    const listening = new AbortController();
    /** @type {Drag | undefined} */
    let drag;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [right, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
      if (!drag && Math.hypot(right, down) >= DRAG_THRESHOLD) {
        drag = this.painter.drag?.(x, y, press);
        this.#hover();
      }
      drag?.move(x + right, y + down);
    };
    /** @param {PointerEvent} event */
    const release = (event) => {
      listening.abort();
      showTip();
      if (drag) drag.end?.();
      else if (event.type === "pointerup") this.painter.target?.(x, y)?.click?.();
    };
    this.canvas.setPointerCapture(press.pointerId);
    this.canvas.addEventListener("pointermove", move, listening);
    this.canvas.addEventListener("pointerup", release, listening);
    this.canvas.addEventListener("pointercancel", release, listening);
  }
}

/** @type {(pen: Pen, size?: number, weight?: number) => void} */
export function setFont(pen, size = 12, weight = 400) {
  pen.font = `${weight} ${size}px ${theme.font}`;
}

/** @type {Map<string, number[]>} */
const widthsByFont = new Map();

/** `text`, cut with an ellipsis to fit `room`; "" if too little would be left.
 * @type {(pen: Pen, text: string, room: number) => string} */
export function fitText(pen, text, room) {
  const { font } = pen;
  const widths = widthsByFont.get(font) ?? [];
  widthsByFont.set(font, widths);
  const ellipsis = (widths[0x2026] ??= pen.measureText("…").width);
  let kept = 0;
  for (let i = 0, used = 0; i < text.length; i++) {
    used += widths[text.charCodeAt(i)] ??= pen.measureText(text[i]).width;
    if (used > room) return kept < 2 ? "" : `${text.slice(0, kept)}…`;
    if (used + ellipsis <= room) kept = i + 1;
  }
  return text;
}

/** @type {(pen: Pen, text: string, x: number, y: number, color: string, align?: CanvasTextAlign) => void} */
export function drawText(pen, text, x, y, color, align = "left") {
  pen.fillStyle = color;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/** @type {(pen: Pen, color: string, x: number, y: number, width: number, height: number, alpha?: number) => void} */
export function drawBox(pen, color, x, y, width, height, alpha = 1) {
  pen.fillStyle = color;
  pen.globalAlpha = alpha;
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

/** Fills the area under evenly spaced samples, of which `top` reaches the top of the box. `edge` colours its upper edge.
 * @type {(pen: Pen, color: string, samples: ArrayLike<number>, top: number, box: {x: number, y: number, width: number, height: number}, edge?: string) => void} */
export function drawArea(pen, color, samples, top, { x, y, width, height }, edge) {
  const step = width / samples.length;
  for (let i = 0, next = 1; i < samples.length; i = next++) {
    if (!(samples[i] > 0)) continue;
    while (Math.abs(samples[next] - samples[i]) < top * 1e-3 && samples[next] > 0) next++;
    const tall = Math.max(1, Math.min(1, samples[i] / top) * height);
    const left = Math.round(x + i * step);
    const wide = Math.round(x + next * step) - left;
    pen.fillStyle = color;
    pen.fillRect(left, y + height - tall, wide, tall);
    pen.fillStyle = edge ?? color;
    if (edge) pen.fillRect(left, y + height - tall, wide, 1.5);
  }
}

/** @type {(pen: Pen, x: number, y: number, open: boolean, color: string) => void} */
export function drawChevron(pen, x, y, open, color) {
  pen.strokeStyle = color;
  pen.lineWidth = 1.5;
  pen.beginPath();
  for (const [along, across] of [
    [-2, -4],
    [2, 0],
    [-2, 4],
  ])
    pen.lineTo(x + (open ? across : along), y + (open ? along : across));
  pen.stroke();
}
