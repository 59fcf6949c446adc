/** @import { Fact } from "./dom.js" */
import { facts, fill, h } from "./dom.js";

/** @typedef {{title: string, facts?: Fact[], note?: string}} Tip */

const GAP = 14;
const element = h("div.tooltip", { role: "tooltip", hidden: true });

/** Shows `tip` beside the pointer, or nothing. @type {(tip?: Tip, event?: MouseEvent) => void} */
export function showTip(tip, event) {
  element.hidden = !tip;
  if (!tip || !event) return;
  if (!element.isConnected) document.body.append(element);
  fill(
    element,
    h("strong", tip.title),
    tip.facts && facts(tip.facts),
    tip.note && h("p.note", tip.note),
  );
  const { width, height } = element.getBoundingClientRect();
  const left =
    event.clientX + GAP + width < innerWidth ? event.clientX + GAP : event.clientX - GAP - width;
  const top =
    event.clientY + GAP + height < innerHeight ? event.clientY + GAP : event.clientY - GAP - height;
  element.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}
