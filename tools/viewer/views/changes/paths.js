// The differential flame graph: call paths as wide as one side's time, coloured by their change.

/** @import { Model, Row } from "../../model/types.js" */
/** @import { Call } from "../../model/stacks.js" */
import { groupBy, largest, sum } from "../../model/collections.js";
import { spanName } from "../../model/names.js";
import { changeColor, textOn, theme } from "../../ui/colors.js";
import { showChange, showTime } from "../../ui/format.js";
import { selecting } from "../../ui/selection.js";
import { state } from "../../ui/state.js";
import { Icicle, pathOf } from "../flame/icicle.js";

/** @param {Model} model */
export const changedPaths = (model) => model.rows("changes").filter((row) => row.by === "path");

/** @type {WeakMap<Call, Row>} */
const figures = new WeakMap();

/** @type {(rows: Row[], side: string) => Call} side is "base" or "new" */
export function pathTree(rows, side) {
  const below = groupBy(rows, (row) => row.parent);
  /** @type {(row: Row, total: number, parent?: Call) => Call} */
  const grow = (row, total, parent) => {
    /** @type {Call[] | undefined} */
    let children;
    /** @type {Call} */
    const call = {
      name: row.name,
      key: row.id ?? "",
      total,
      parent,
      children() {
        const inside = (below.get(row.id) ?? []).filter((each) => each[`${side}_total`] > 0);
        // Medians of parts can add up to more than the median of the whole.
        const fit = Math.min(1, total / sum(inside, (each) => each[`${side}_total`]));
        return (children ??= inside
          .map((each) => grow(each, each[`${side}_total`] * fit, call))
          .sort((a, b) => b.total - a.total));
      },
    };
    figures.set(call, row);
    return call;
  };
  /** @param {string} field */
  const whole = (field) => sum(below.get(undefined) ?? [], (row) => row[field] ?? 0);
  const root = { name: "All", base_total: whole("base_total"), new_total: whole("new_total") };
  return grow(root, whole(`${side}_total`));
}

/** @type {(row: Row, metric: string) => string} */
function beforeAndAfter(row, metric) {
  const [before, after] = [row[`base_${metric}`] ?? 0, row[`new_${metric}`] ?? 0];
  return `${showTime(before)} → ${showTime(after)} (${showChange(after - before, showTime)})`;
}

/** @param {Row[]} rows */
export function pathIcicle(rows) {
  const peak = largest(rows, (row) => Math.abs(row.change));
  const icicle = new Icicle("Differential flame graph", {
    style(call) {
      const fill = call.parent ? changeColor(figures.get(call)?.change ?? 0, peak) : theme.idle;
      return { fill, text: call.parent ? textOn(fill) : theme.text };
    },
    target(call) {
      const row = figures.get(call) ?? {};
      return {
        click: () => state.go({ paths: pathOf(call), ...selecting(call.parent && call) }),
        tip: {
          title: spanName(call.name),
          facts: [
            ["Total", beforeAndAfter(row, "total")],
            call.parent && ["Self", beforeAndAfter(row, "self")],
          ],
        },
      };
    },
  });
  return { icicle, peak };
}
