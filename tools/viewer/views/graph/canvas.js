// The graph on a canvas that pans and zooms, with scopes that open and close. Whoever makes one
// says how nodes and edges look.

/** @import { GraphNode, Model } from "../../model/types.js" */
/** @import { Target } from "../../ui/surface.js" */
/** @import { Picture, Rectangle } from "./arrange.js" */
/** @import { Look } from "./draw.js" */
import { clamp } from "../../model/collections.js";
import { isWithin, scopesOf } from "../../model/graph.js";
import { h, whenChanged } from "../../ui/dom.js";
import { selecting } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { Surface } from "../../ui/surface.js";
import { TITLE, arrange, findBox } from "./arrange.js";
import { CAPTION_SCALE, TOGGLE_WIDTH, drawPicture } from "./draw.js";

/** Scopes start open, a level at a time, while no more than this many boxes show. */
const BOXES_AT_FIRST = 200;
const MARGIN = 20;

/** @param {Model} model */
function openAtFirst(model) {
  const scopes = scopesOf(model);
  const open = new Set();
  const inside = (/** @type {GraphNode | undefined} */ scope) =>
    (scopes.get(scope)?.boxes ?? []).map((box) => box.node);
  for (let level = inside(undefined), shown = level.length; level.length; shown += level.length) {
    const next = level.flatMap(inside);
    if (shown > 1 && shown + next.length > BOXES_AT_FIRST) break;
    for (const node of level) open.add(node);
    level = next;
  }
  return open;
}

export class GraphCanvas {
  /** @type {Picture} */
  #picture = { width: 1, height: 1, boxes: [], routes: [], ports: [] };

  /**
   * @param {Model} model
   * @param {Look & {tip: (node: GraphNode) => Target["tip"]}} look
   */
  constructor(model, look) {
    this.model = model;
    this.look = look;
    this.openAtFirst = openAtFirst(model);
    /** @type {Surface} */
    this.surface = new Surface({
      label: "Graph",
      draw: (pen, width, height) => {
        const { x, y, scale } = this.camera;
        pen.translate(width / 2 - x * scale, height / 2 - y * scale);
        pen.scale(scale, scale);
        const visible = {
          x: x - width / 2 / scale,
          y: y - height / 2 / scale,
          width: width / scale,
          height: height / scale,
        };
        drawPicture(pen, this.#picture, visible, scale, look);
      },
      target: (x, y) => this.#target(this.#pointAt(x, y)),
      drag: (x, y) => {
        const start = this.camera;
        return {
          move: (toX, toY) =>
            this.#lookAt(
              start.x + (x - toX) / start.scale,
              start.y + (y - toY) / start.scale,
              start.scale,
            ),
        };
      },
    });
    this.element = h("div.stage", { tabIndex: 0 }, this.surface.canvas);
    /** @param {WheelEvent} event */
    const turn = (event) => {
      event.preventDefault();
      this.zoom(
        Math.exp(-clamp(event.deltaY * (event.deltaMode ? 16 : 1), -40, 40) / 200),
        this.#pointAt(event.offsetX, event.offsetY),
      );
    };
    this.surface.canvas.addEventListener("wheel", turn, { passive: false });
  }

  #arrange = whenChanged(() => {
    const toggled = new Set(state.list("scopes"));
    this.#picture = arrange(
      this.model,
      (scope) => this.openAtFirst.has(scope) !== toggled.has(scope.id),
    );
  });

  update() {
    this.#arrange(state.get("scopes"));
    this.surface.draw();
  }

  /** The point in the middle, and the zoom. At first all is shown, or the top of a tall graph. */
  get camera() {
    const [x, y, scale] = state.list("camera").map(Number);
    if (scale > 0 && Number.isFinite(x + y)) return { x, y, scale };
    const whole = this.#fitting();
    const across = Math.min(
      this.#fitting({ x: 0, y: 0, width: this.#picture.width, height: 1 }).scale,
      0.9,
    );
    if (whole.scale >= CAPTION_SCALE || across < CAPTION_SCALE * 0.6) return whole;
    return { x: whole.x, y: (this.element.clientHeight / 2 - MARGIN) / across, scale: across };
  }

  fit() {
    const { x, y, scale } = this.#fitting();
    this.#lookAt(x, y, scale);
  }

  /** @type {(factor: number, around?: {x: number, y: number}) => void} */
  zoom = (factor, around = this.camera) => {
    const { x, y, scale } = this.camera;
    const next = clamp(scale * factor, this.#fitting().scale / 2, 3);
    this.#lookAt(
      around.x + ((x - around.x) * scale) / next,
      around.y + ((y - around.y) * scale) / next,
      next,
    );
  };

  /** @type {(right: number, down: number) => void} */
  pan = (right, down) => {
    const { x, y, scale } = this.camera;
    this.#lookAt(x + right / scale, y + down / scale, scale);
  };

  /** Opens or closes a scope, keeping its corner where it is on screen. @param {GraphNode} scope */
  toggle(scope) {
    const [before, { x, y, scale }] = [this.#boxOf(scope), this.camera];
    state.toggle("scopes", scope.id);
    this.#arrange(state.get("scopes"));
    const after = this.#boxOf(scope);
    if (before && after && state.get("camera"))
      this.#lookAt(x + after.x - before.x, y + after.y - before.y, scale);
  }

  /** @param {boolean} open */
  openAll(open) {
    const differing = [...scopesOf(this.model).keys()].filter(
      (scope) => scope && this.openAtFirst.has(scope) !== open,
    );
    state.go({ scopes: differing.map((scope) => scope?.id).join(" "), camera: undefined });
  }

  /** Opens the scopes around `node`, and moves to it. @param {GraphNode} node */
  reveal(node) {
    this.#arrange(state.get("scopes"));
    let box = this.#boxOf(node);
    for (; box && box.node !== node && box.isScope && !box.inner; box = this.#boxOf(node))
      this.toggle(box.node);
    if (!box) return;
    const { x, y, scale } = this.#fitting(box);
    this.#lookAt(x, y, Math.min(scale, Math.max(this.camera.scale, 0.9)));
  }

  /** Its box, or that of the closed scope around it. @param {GraphNode} node */
  #boxOf(node) {
    return findBox(this.#picture, (box) => isWithin(node, box.node));
  }

  /** @param {Rectangle} rectangle */
  #fitting({ x, y, width, height } = { x: 0, y: 0, ...this.#picture }) {
    const { clientWidth, clientHeight } = this.element;
    const scale = clamp(
      Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height),
      1e-4,
      1.2,
    );
    return { x: x + width / 2, y: y + height / 2, scale };
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   */
  #lookAt(x, y, scale) {
    const { width, height } = this.#picture;
    state.set({
      camera: `${clamp(x, 0, width).toFixed(1)} ${clamp(y, 0, height).toFixed(1)} ${scale.toPrecision(4)}`,
    });
  }

  /**
   * @param {number} left
   * @param {number} top
   */
  #pointAt(left, top) {
    const { x, y, scale } = this.camera;
    return {
      x: x + (left - this.surface.width / 2) / scale,
      y: y + (top - this.surface.height / 2) / scale,
    };
  }

  /**
   * @param {{x: number, y: number}} point
   * @returns {Target}
   */
  #target({ x, y }) {
    const box = findBox(
      this.#picture,
      (each) => x >= each.x && x < each.x + each.width && y >= each.y && y < each.y + each.height,
    );
    if (!box || (box.inner && y > box.y + TITLE))
      return { cursor: "grab", click: () => state.go(selecting()) };
    const toggle = box.isScope ? () => this.toggle(box.node) : undefined;
    if (toggle && x < box.x + TOGGLE_WIDTH)
      return { tip: { title: `${box.inner ? "Close" : "Open"} ${box.node.name}` }, click: toggle };
    return {
      tip: this.look.tip(box.node),
      click: () => state.go(selecting(box)),
      doubleClick: toggle,
    };
  }
}
