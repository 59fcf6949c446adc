// Groups the sources that have counters or facts by session, and names them by machine.

/** @import { Model, Row, Source } from "../../model/types.js" */
import { derived, groupBy, naturalOrder } from "../../model/collections.js";
import { sourceOrder } from "../../model/names.js";

/** @typedef {{source: Source, session: string, name: string, facts: Row[], series: Row[]}} Machine */

/** Sections of `info` that are about the trace, not about the system. */
const OTHER_SECTIONS = ["run", "events"];

/** Those that have samples come first. */
export const machinesBySession = derived((/** @type {Model} */ model) => {
  const info = groupBy(model.rows("info"), (row) => row.source);
  const series = groupBy(
    model.rows("series").filter((row) => row.track && row.ts && row.track.cpu === undefined),
    (row) => row.track.source,
  );
  const machines = [...model.sources].sort(sourceOrder).map((source) => {
    const rows = info.get(source) ?? [];
    const fact = (/** @type {string} */ key) => rows.find((row) => row.key === key)?.value;
    return {
      source,
      session: String(fact("session") ?? source.run ?? ""),
      name: [fact("host"), fact("worker") ?? source.label].filter(Boolean).join(" · "),
      facts: rows.filter((row) => !OTHER_SECTIONS.includes(row.section)),
      series: (series.get(source) ?? []).sort((a, b) =>
        naturalOrder(a.track.name ?? "", b.track.name ?? ""),
      ),
    };
  });
  const shown = machines.filter((machine) => machine.series.length || machine.facts.length);
  shown.sort((a, b) => Number(!a.series.length) - Number(!b.series.length));
  return groupBy(shown, (machine) => machine.session);
});
