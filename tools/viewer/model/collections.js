/** @import { Model } from "./types.js" */

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) entry(groups, keyOf(item), () => []).push(item);
  return groups;
}

/**
 * The value at `key`, made if there is none.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => NoInfer<V>} make
 */
export function entry(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number | undefined} valueOf
 */
export function sum(items, valueOf) {
  let total = 0;
  for (const item of items) total += valueOf(item) ?? 0;
  return total;
}

/**
 * At least `floor`.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number | undefined} valueOf
 */
export function largest(items, valueOf, floor = 0) {
  for (const item of items) floor = Math.max(floor, valueOf(item) ?? floor);
  return floor;
}

/**
 * The first place in sorted `values`, from `low` on, whose value is more than `limit`.
 * @param {ArrayLike<number>} values
 * @param {number} limit
 */
export function firstAbove(values, limit, low = 0) {
  for (let high = values.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (values[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Orders "rank2" before "rank10". */
export const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/** @param {string} text */
export function hashText(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}

/**
 * Something worked out from the model when it is first asked for.
 * @template T
 * @param {(model: Model) => T} compute
 * @returns {(model: Model) => T}
 */
export function derived(compute) {
  /** @type {T | undefined} */
  let value;
  return (model) => (value ??= compute(model));
}
