// Call trees for the flame graph. Children are made when they are first asked for.

/** @import { GraphNode, Model, Track } from "./types.js" */
import { derived, entry, hashText, sum } from "./collections.js";

/** @typedef {{parent?: Frame, name: string, node?: GraphNode, children: Frame[], total: number, self: number, count: number, folded?: boolean}} Frame */

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {string} key names it among its siblings, in the URL
 * @property {number} total
 * @property {number} [self]
 * @property {number} [count]
 * @property {GraphNode} [node]
 * @property {boolean} [folded] it stands for paths that the page does not hold
 * @property {Call} [parent]
 * @property {() => Call[]} children heaviest first
 */

/** @type {(name: string, parent?: Frame, node?: GraphNode) => Frame} */
function addFrame(name, parent, node) {
  const frame = { name, parent, node, children: [], total: 0, self: 0, count: 0 };
  parent?.children.push(frame);
  return frame;
}

/** Every frame with its time on `track`, or on all: the root first, parents before children.
 * @type {(model: Model, track?: Track) => Frame[]} */
export function weighFrames(model, track) {
  const frames = [addFrame("All")];
  for (const [parent, name, number] of model.stacks.frames) {
    const node = model.nodes[number ?? -1];
    frames.push(addFrame(name ?? node?.name ?? "", frames[parent + 1], node));
  }
  /** @type {Map<Frame, Frame>} */
  const rests = new Map();
  const { shares } = model.stacks;
  for (let at = 0; at < shares.length; at += 5) {
    if (track && model.tracks[shares[at]] !== track) continue;
    const frame = frames[shares[at + 1] + 1];
    frame.count += shares[at + 2];
    frame.self += shares[at + 3];
    if (shares[at + 4])
      entry(rests, frame, () => addFrame("(smaller calls)", frame)).self += shares[at + 4];
  }
  for (const rest of rests.values()) frames.push(Object.assign(rest, { folded: true }));
  for (let i = frames.length - 1; i >= 0; i--) {
    const frame = frames[i];
    frame.total += frame.self;
    if (frame.parent) frame.parent.total += frame.total;
  }
  return frames;
}

/** @type {(frame: Frame, figures: {total: number, self?: number, count?: number}, parent: Call | undefined, expand: (call: Call) => Call[]) => Call} */
function makeCall({ name, node, folded }, figures, parent, expand) {
  /** @type {Call[] | undefined} */
  let children;
  const key = hashText(node?.id ?? name).toString(36);
  /** @type {Call} */
  const call = {
    ...figures,
    name,
    node,
    folded,
    parent,
    key,
    children: () => (children ??= expand(call).sort((a, b) => b.total - a.total)),
  };
  return call;
}

/** @type {(frame: Frame, parent?: Call) => Call} */
export function topDown(frame, parent) {
  const { total, self, count } = frame;
  return makeCall(frame, { total, self, count }, parent, (call) =>
    frame.children.filter((child) => child.total).map((child) => topDown(child, call)),
  );
}

/** Self time by name, then by caller. @param {Frame[]} frames */
export function bottomUp(frames) {
  /** @typedef {{frame?: Frame, time: number}} Share */
  /** @type {(shares: Share[], parent: Call) => Call[]} */
  const merge = (shares, parent) => {
    /** @type {Map<unknown, {frame: Frame, callers: Share[]}>} */
    const groups = new Map();
    for (const { frame, time } of shares)
      if (frame?.parent && time)
        entry(groups, frame.node ?? frame.name, () => ({ frame, callers: [] })).callers.push({
          frame: frame.parent,
          time,
        });
    return [...groups.values()].map(({ frame, callers }) =>
      makeCall(frame, { total: sum(callers, (share) => share.time) }, parent, (call) =>
        merge(callers, call),
      ),
    );
  };
  const leaves = frames.map((frame) => ({ frame, time: frame.self }));
  return makeCall(frames[0], { total: frames[0].total }, undefined, (call) => merge(leaves, call));
}

/** The time in frames that match, counting nested ones once.
 * @type {(frames: Frame[], matches: (frame: Frame) => boolean) => number} */
export function matchedTime(frames, matches) {
  const within = new Set();
  for (const frame of frames)
    if (frame.parent && (within.has(frame.parent) || matches(frame))) within.add(frame);
  return sum(within, (frame) => frame.self);
}

/** The tracks that can be looked at alone, busiest first. */
export const stackTracks = derived((model) => {
  /** @type {Map<Track, number>} */
  const totals = new Map();
  const { shares } = model.stacks;
  for (let at = 0; at < shares.length; at += 5) {
    const track = model.tracks[shares[at]];
    if (track) totals.set(track, (totals.get(track) ?? 0) + shares[at + 3] + shares[at + 4]);
  }
  return [...totals].filter(([, total]) => total).sort((a, b) => b[1] - a[1]);
});
