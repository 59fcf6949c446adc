// The shell command that renders a stretch of the timeline with every span.

/** @import { Model } from "../../model/types.js" */

/** With more, the command names their folders. */
const MOST_FILES = 3;

/** @param {string} word */
const quoted = (word) =>
  /^[\w./@%+=:,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A time that tl-filter reads back exactly. @param {number} ns */
const exactly = (ns) => (ns >= 1e9 ? `${ns / 1e9}s` : `${ns / 1e6}ms`);

/** @type {(model: Model, range: {from: number, to: number}) => string} */
export function detailCommand({ sources, sessions }, { from, to }) {
  // tl-filter counts from the start of a run, so sources that were moved must be given one at a time.
  const moved = sessions > new Set(sources.map(({ run }) => run)).size;
  const files = sources.map(({ file }) =>
    file && !moved && file !== "-" && file !== "stdin" ? file : "TRACE",
  );
  const folders = new Set(
    files.map((file) => (file.includes("/") ? file.replace(/\/[^/]*$/, "") || "/" : ".")),
  );
  const inputs = new Set(files.length > MOST_FILES && !files.includes("TRACE") ? folders : files);
  const words = [...inputs].map((path) => quoted(path.startsWith("-") ? `./${path}` : path));
  const grain = 10 ** Math.max(3, Math.floor(Math.log10(to - from)) - 2);
  const [start, end] = [Math.max(0, Math.floor(from / grain)), Math.ceil(to / grain)].map(
    (grains) => exactly(grains * grain),
  );
  return `tl-report ${words.join(" ")} --from ${start} --to ${end} --detail all -o window.html`;
}
