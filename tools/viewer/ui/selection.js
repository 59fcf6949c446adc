// The selected name or node, which every view shows in its own way.

/** @import { GraphNode, Model, Subject, View } from "../model/types.js" */
/** @import { Changes } from "./state.js" */
import { derived } from "../model/collections.js";
import { link } from "./controls.js";
import { h } from "./dom.js";
import { state } from "./state.js";

/** The views that have data, filled in by the shell. @type {View[]} */
export const openViews = [];

const nodesById = derived((model) => new Map(model.nodes.map((node) => [node.id, node])));

/** Stands for the empty name, which a URL cannot tell from none. */
const UNNAMED = "\u2205";

/** @type {(model: Model) => Subject | undefined} */
export function selected(model) {
  const node = nodesById(model).get(state.get("node"));
  const name = state.get("name");
  if (node) return { node, name: node.name };
  return name ? { name: name === UNNAMED ? "" : name } : undefined;
}

/** The change of state that selects `subject`, or nothing. @type {(subject?: Subject) => Changes} */
export const selecting = (subject) => ({
  node: subject?.node?.id,
  name: subject?.node ? undefined : subject?.name === "" ? UNNAMED : subject?.name,
  span: undefined,
});

/** @type {(subject: Subject | undefined, thing: {name?: string, node?: GraphNode}) => boolean} */
export const isSubject = (subject, thing) =>
  !!subject &&
  (subject.node && thing.node
    ? subject.node === thing.node
    : subject.name === (thing.name ?? thing.node?.name));

/** Links to `subject` in each other view that has it. @type {(model: Model, subject: Subject) => HTMLElement} */
export function subjectLinks(model, subject) {
  const others = openViews.filter(
    (view) => view.id !== state.get("view") && view.shows?.(model, subject),
  );
  return h(
    "span.links",
    others.map((view) => link({ ...selecting(subject), view: view.id, reveal: 1 }, view.title)),
  );
}

/** True once after such a link was followed, when a view should bring the subject into sight. */
export function takeReveal() {
  const asked = !!state.get("reveal");
  if (asked) state.set({ reveal: undefined });
  return asked;
}
