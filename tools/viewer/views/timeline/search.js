// Steps through the spans that the search or the selection picks out, in time order.

/** @import { Span } from "../../model/spans.js" */
/** @import { Scene } from "./scene.js" */
import { eachMatch } from "../../model/spans.js";

/** @type {(a: Span, b: Span) => number} */
const inTime = (a, b) =>
  a.line.start[a.index] - b.line.start[b.index] ||
  a.line.firstNumber + a.index - (b.line.firstNumber + b.index);

/** The matches around the selected span, and the longest. @param {Scene} scene */
export function survey({ model, wanted, span: current }) {
  /** @type {{count: number, place: number, first?: Span, last?: Span, previous?: Span, next?: Span, longest?: Span}} */
  const found = { count: 0, place: 0 };
  if (!wanted) return found;
  eachMatch(model, wanted, (line, index) => {
    const span = { line, index };
    const order = current ? inTime(span, current) : NaN;
    found.count++;
    if (order <= 0) found.place++;
    if (!found.first || inTime(span, found.first) < 0) found.first = span;
    if (!found.last || inTime(span, found.last) > 0) found.last = span;
    if (order < 0 && (!found.previous || inTime(span, found.previous) > 0)) found.previous = span;
    if (order > 0 && (!found.next || inTime(span, found.next) < 0)) found.next = span;
    if (!found.longest || line.dur[index] > found.longest.line.dur[found.longest.index])
      found.longest = span;
  });
  if (!current || !wanted[current.line.label[current.index]]) found.place = 0;
  return found;
}

/** @type {(scene: Scene, step: 1 | -1) => void} */
export function stepToMatch(scene, step) {
  scene.read();
  const { first, last, previous, next } = survey(scene);
  const span = step > 0 ? (next ?? first) : (previous ?? last);
  if (span) scene.goTo(span);
}
