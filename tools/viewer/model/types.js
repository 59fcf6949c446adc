// The shapes of the model. "Page time" is nanoseconds from the start of the recording, on the
// corrected clock: a record's ts plus its source's `shift`.

/**
 * @typedef {object} Source
 * @property {string} id
 * @property {string} label
 * @property {string} origin
 * @property {string} [run]
 * @property {string} [format]
 * @property {string} [file]
 * @property {number} [rank]
 * @property {number} [first]
 * @property {number} [last]
 * @property {number} shift
 * @property {number} session sources with one number share a clock
 */

/**
 * @typedef {object} Track
 * @property {string} id
 * @property {string} label in full
 * @property {Source} source
 * @property {string} [kind]
 * @property {number | string} [pid]
 * @property {number | string} [tid]
 * @property {string} [process]
 * @property {string} [thread]
 * @property {string} [name]
 * @property {string} [unit]
 * @property {number} [cpu]
 * @property {number} [lane]
 * @property {number} [limit]
 * @property {"used" | "spare" | "peak" | "addresses"} [memory] what it counts, if that is bytes
 */

/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {string} name
 * @property {string} path
 * @property {string} [kind]
 * @property {string} [producer_id]
 * @property {Record<string, unknown>} [attributes]
 * @property {GraphNode} [parent]
 */

/** @typedef {{id: string, from: GraphNode, to: GraphNode, from_port?: number, to_port?: number}} Edge */

/**
 * What spans that look alike have in common.
 * @typedef {object} Label
 * @property {string} name
 * @property {GraphNode} [node]
 * @property {string} [cat]
 * @property {string} [activity]
 * @property {string} [class]
 * @property {number | string} [pid]
 * @property {number | string} [tid]
 * @property {boolean} [open]
 * @property {boolean} [running] open for now, on a live page
 */

/**
 * A record's fields as tl-records(5) names them, chosen in formats/html/tables.c.
 * @typedef {Record<string, any>} Row
 */

/**
 * @typedef {object} Model
 * @property {string} version
 * @property {boolean} partial
 * @property {boolean} excerpt
 * @property {Record<string, number>} counts of the whole input: sources, spans, folded, track kinds
 * @property {Source[]} sources
 * @property {Track[]} tracks
 * @property {GraphNode[]} nodes
 * @property {Label[]} labels
 * @property {{frames: [number, string | null, number | null][], shares: number[], omitted: number}} stacks
 * @property {number} start in page time, of what there is to draw
 * @property {number} end
 * @property {number} sessions how many unrelated clocks were each moved to start at 0
 * @property {(table: string) => Row[]} rows heaviest first
 * @property {(table: string) => {count: number, weight: number}} omitted
 */

/**
 * A tab of the page. `mount` fills `root` when the tab is first opened, and returns what to call
 * whenever the state, the size or the theme has changed.
 * @typedef {object} View
 * @property {string} id
 * @property {string} title
 * @property {(model: Model) => boolean} hasData
 * @property {(root: HTMLElement, model: Model) => () => void} mount
 * @property {(model: Model, subject: Subject) => boolean} [shows] whether it has the subject
 * @property {[string, string][]} [keys] for the help
 */

/**
 * What is selected, in every view at once.
 * @typedef {{name?: string, node?: GraphNode}} Subject
 */

export {};
