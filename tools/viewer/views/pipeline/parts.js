// What the pipeline view's charts share.

/** @import { Row, Source } from "../../model/types.js" */

/**
 * What the pickers have chosen.
 * @typedef {object} Choice
 * @property {Source[]} sources by pipeline and stage
 * @property {Map<Source, Row[]>} stats each one's `rank_stat` rows, in order of step
 * @property {(row: Row) => boolean} inStep
 */

export const FORWARD = "#7fb0e0";
export const BACKWARD = "#68c2a6";
export const OVERLAPPED = "#c9cf72";
export const MESSAGE = "#f0a07c";
export const COLLECTIVE = "#b5a3dc";

/** Rows shrink as ranks grow, down to what still shows a pattern.
 * @type {(count: number, most: number, least: number) => number} */
export const rowHeight = (count, most, least) =>
  Math.max(least, Math.min(most, Math.floor(640 / count)));

/** Whether a row of this height gets its label. @type {(row: number, height: number) => boolean} */
export const isLabelled = (row, height) =>
  row % 2 ** Math.max(0, Math.ceil(Math.log2(13 / height))) === 0;
