// Keys to the colour scales, both of which go by the square root.

/** @import { Child } from "./dom.js" */
/** @import { Format } from "./format.js" */
import { CHANGE, HEAT } from "./colors.js";
import { h } from "./dom.js";
import { showChange } from "./format.js";

/** `place` gives each colour's place, from 0 to 1. @type {(colors: string[], place: (share: number) => number) => HTMLElement} */
function scale(colors, place) {
  const stops = colors.map((color, i) => `${color} ${100 * place(i / (colors.length - 1))}%`);
  return h("span.legend", { style: { background: `linear-gradient(90deg, ${stops})` } });
}

/** @type {(title: string, peak: number, format: Format) => Child[]} */
export const heatLegend = (title, peak, format) => [
  `${title}: 0`,
  scale(HEAT, (share) => share ** 2),
  h("span", format(peak)),
];

/** @type {typeof heatLegend} */
export const changeLegend = (title, peak, format) => [
  `${title}: ${showChange(-peak, format)}`,
  scale(CHANGE, (share) => 0.5 + 2 * (share - 0.5) * Math.abs(share - 0.5)),
  h("span", showChange(peak, format)),
];
