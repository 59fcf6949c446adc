// Colours for canvases. The hues are chosen to stay apart with any common colour blindness, and
// colour is never the only thing that tells two things apart.

import { clamp, hashText } from "../model/collections.js";

/** The colours of style.css, for the theme in force. */
export const theme = {
  dark: false,
  surface: "",
  raised: "",
  text: "",
  muted: "",
  line: "",
  accent: "",
  idle: "",
  ink: "#14181f",
  font: "",
};

export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  for (const key of /** @type {const} */ ([
    "surface",
    "raised",
    "text",
    "muted",
    "line",
    "accent",
    "idle",
  ]))
    theme[key] = style.getPropertyValue(`--${key}`).trim();
  theme.dark = style.colorScheme === "dark";
  theme.font = style.fontFamily;
}

/** @param {string} color "#rrggbb" */
const channels = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

/** @type {(from: string, to: string, share: number) => string} */
export function mix(from, to, share) {
  const target = channels(to);
  const mixed = channels(from).map((value, i) => Math.round(value + (target[i] - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** As one element of a Uint32Array over ImageData. @param {string} color */
export function pixel(color) {
  const [red, green, blue] = channels(color);
  return (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
}

/** Black or white, whichever reads better on `color`. @param {string} color */
export function textOn(color) {
  const [red, green, blue] = channels(color).map((value) => (value / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 ? theme.ink : "#ffffff";
}

const FILLS = [
  "#7fb0e0",
  "#f0a07c",
  "#e8d585",
  "#f2aebd",
  "#9cd8f0",
  "#68c2a6",
  "#bccb62",
  "#b5a3dc",
];
const NAME_COLORS = FILLS.flatMap((fill) => [
  fill,
  mix(fill, "#ffffff", 0.28),
  mix(fill, "#56606e", 0.16),
]);
const DARK_NAME_COLORS = NAME_COLORS.map((fill) => mix(fill, "#30363f", 0.2));

/** The same for a name in every view and report. `theme.ink` reads on all of them. @param {string} name */
export const nameColor = (name) =>
  (theme.dark ? DARK_NAME_COLORS : NAME_COLORS)[hashText(name) % NAME_COLORS.length];

const LINES = [
  "#3b7cc4",
  "#e08a2e",
  "#2a9d7c",
  "#cc6699",
  "#5fb8e0",
  "#b8a420",
  "#8a6fc8",
  "#c8553d",
];

/** For the lines or parts of one chart. @param {number} index */
export const seriesColor = (index) => LINES[index % LINES.length];

export const HEAT = ["#fff8e1", "#fee391", "#fdb14a", "#e8701c", "#b5420a", "#6e2406"];
/** Less, the same, and more. */
export const CHANGE = ["#2166ac", "#92c5de", "#eeeeee", "#f4a582", "#b2182b"];

/** @type {(stops: string[], share: number) => string} share is from 0 to 1 */
export function ramp(stops, share) {
  const place = clamp(share || 0, 0, 1) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  return mix(stops[below], stops[below + 1], place - below);
}

/** The square root keeps small changes visible beside the largest, `peak`. @type {(change: number, peak: number) => string} */
export const changeColor = (change, peak) =>
  ramp(CHANGE, 0.5 + (Math.sign(change) * Math.sqrt(Math.abs(change) / (peak || 1))) / 2);
