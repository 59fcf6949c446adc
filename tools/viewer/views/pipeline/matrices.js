// Rank by rank: who waits for whom, and who sends how much.

/** @import { Model, Source } from "../../model/types.js" */
/** @import { Format } from "../../ui/format.js" */
/** @import { Choice } from "./parts.js" */
import { largest } from "../../model/collections.js";
import { chartCard } from "../../ui/charts.js";
import { HEAT, ramp, textOn, theme } from "../../ui/colors.js";
import { showBytes, showCount, showTime } from "../../ui/format.js";
import { drawBox, drawText, setFont } from "../../ui/surface.js";

/** @typedef {[row: Source | undefined, column: Source | undefined, value: number]} Amount */

const [LEFT, TOP, LARGEST, LARGEST_CELL] = [40, 20, 512, 64];

/** @type {(title: string, note: string, verb: string, sources: Source[], amounts: Amount[], format: Format) => HTMLElement | 0} */
function matrix(title, note, verb, sources, amounts, format) {
  const count = sources.length;
  /** @type {Map<Source | undefined, number>} */
  const places = new Map(sources.map((source, place) => [source, place]));
  /** @type {Map<number, number>} */
  const cells = new Map();
  for (const [from, to, value] of amounts) {
    const cell = (places.get(from) ?? NaN) * count + (places.get(to) ?? NaN);
    if (cell >= 0 && value > 0) cells.set(cell, (cells.get(cell) ?? 0) + value);
  }
  const peak = largest([...cells.values()], (value) => value);
  const side = Math.min(LARGEST, count * LARGEST_CELL);
  let size = 1;
  return (
    cells.size &&
    chartCard({ title, note }, TOP + side, {
      draw(pen, width) {
        size = Math.min(side, width - LEFT) / count;
        drawBox(pen, theme.raised, LEFT, TOP, size * count, size * count);
        setFont(pen, 11);
        sources.forEach(({ rank, label }, place) => {
          if (place % 2 ** Math.max(0, Math.ceil(Math.log2(28 / size)))) return;
          const middle = (place + 0.5) * size;
          drawText(pen, String(rank ?? label), LEFT - 6, TOP + middle, theme.muted, "right");
          drawText(pen, String(rank ?? label), LEFT + middle, TOP - 9, theme.muted, "center");
        });
        for (const [cell, value] of cells) {
          const [x, y] = [LEFT + (cell % count) * size, TOP + Math.floor(cell / count) * size];
          const color = ramp(HEAT, 0.2 + (0.8 * value) / peak);
          drawBox(pen, color, x, y, Math.max(size, 2), Math.max(size, 2));
          if (size >= 52)
            drawText(pen, format(value), x + size / 2, y + size / 2, textOn(color), "center");
        }
      },
      target(x, y) {
        const [row, column] = [y - TOP, x - LEFT].map((at) => Math.floor(at / size));
        const value = sources[row] && sources[column] && cells.get(row * count + column);
        if (!value) return undefined;
        return {
          tip: {
            title: `${sources[row].label} ${verb} ${sources[column].label}: ${format(value)}`,
          },
        };
      },
    })
  );
}

/** @type {(model: Model, choice: Choice) => (HTMLElement | 0)[]} */
export function matrices(model, { sources, stats }) {
  const byRank = new Map(sources.map((source) => [`${source.rank} ${source.run}`, source]));
  /** @type {Amount[]} */
  const waits = [];
  for (const { source, peers = [], peer_waits } of [...stats.values()].flat())
    for (const [i, peer] of peers.entries())
      waits.push([source, byRank.get(`${peer} ${source.run}`), peer_waits[i]]);
  const traffic = model.rows("traffic").filter((row) => row.count);
  const sized = traffic.every((row) => row.bytes !== undefined);
  /** @type {Amount[]} */
  const sent = traffic.map((row) => [
    row.from_source,
    row.to_source,
    sized ? row.bytes : row.count,
  ]);
  return [
    matrix("Waiting", "each row's rank for each column's", "waited for", sources, waits, showTime),
    matrix(
      "Traffic",
      `${sized ? "bytes" : "messages"} from row to column, in all steps`,
      "sent",
      sources,
      sent,
      sized ? showBytes : showCount,
    ),
  ];
}
