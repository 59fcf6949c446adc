// Quantities as people read them. Times, bytes and counts agree with libcommon/base/units.c.

/** @typedef {[string, number][]} Units */
/** @typedef {(value: number) => string} Format */

/** @type {Units} */
const TIME_UNITS = [
  ["ns", 1],
  ["µs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
];
/** @type {Units} */
const BYTE_UNITS = [
  ["B", 1],
  ["KiB", 2 ** 10],
  ["MiB", 2 ** 20],
  ["GiB", 2 ** 30],
  ["TiB", 2 ** 40],
];
/** @type {Units} */
const HERTZ_UNITS = [
  ["kHz", 1],
  ["MHz", 1e3],
  ["GHz", 1e6],
];

/** @type {(amount: number, units: Units) => [string, number]} */
const unitFor = (amount, units) =>
  units.findLast(([, size]) => Math.abs(amount) >= size * 0.9995) ?? units[0];

/** @type {(units: Units) => Format} */
const inUnits = (units) => (amount) => {
  const [name, size] = unitFor(amount, units);
  const scaled = Math.abs(amount / size);
  const decimals = size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return `${(amount / size).toFixed(decimals)} ${name}`;
};

export const showTime = inUnits(TIME_UNITS);
export const showBytes = inUnits(BYTE_UNITS);
const showKilohertz = inUnits(HERTZ_UNITS);

/** @type {Format} */
export const showCount = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }).format;
/** @type {Format} */
export const showNumber = (value) =>
  Math.abs(value) >= 1000 ? showCount(value) : significant(value);

/** @type {(part: number, whole: number) => string} */
export const showPercent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");

/** "3 spans". @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) =>
  `${showCount(count)} ${count === 1 ? one : many}`;

/** @type {(text: string) => string} */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** For a counter's values. @type {(unit?: string) => Format} */
export function formatForUnit(unit) {
  if (unit === "bytes") return showBytes;
  if (unit === "ns") return showTime;
  if (unit === "kHz") return showKilohertz;
  return (value) => (unit && unit !== "count" ? `${showNumber(value)} ${unit}` : showNumber(value));
}

/** A moment, with digits enough to tell it from one `step` away. @type {(time: number, step: number, scale?: number) => string} */
export function showMoment(time, step, scale = time) {
  const [name, size] = unitFor(Math.max(Math.abs(scale), step), TIME_UNITS);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9));
  return time === 0 ? "0" : `${(time / size).toFixed(decimals)} ${name}`;
}

/** At most `most` + 1 round values that span a range. @type {(from: number, to: number, most: number, base?: number) => {step: number, values: number[]}} */
export function ticks(from, to, most, base = 10) {
  const rough = (to - from) / Math.max(most, 1);
  if (!(rough > 0)) return { step: 1, values: [] };
  const power = base ** Math.floor(Math.log(rough) / Math.log(base));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  return {
    step,
    values: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step),
  };
}

/** With its sign. @type {(change: number, format: Format) => string} */
export const showChange = (change, format) =>
  `${change > 0 ? "+" : change < 0 ? "−" : ""}${format(Math.abs(change))}`;

/** Any value of a record. @param {unknown} value */
export const showValue = (value) => (typeof value === "string" ? value : JSON.stringify(value));
