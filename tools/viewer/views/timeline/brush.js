// The strip above the tracks: the whole recording's load, with a brush over the part in view.

/** @import { Scene } from "./scene.js" */
import { largest } from "../../model/collections.js";
import { sampleLoad, wholeLoad } from "../../model/loads.js";
import { mix, theme } from "../../ui/colors.js";
import { showTime } from "../../ui/format.js";
import { state } from "../../ui/state.js";
import { Surface, drawArea, drawBox, drawText, setFont } from "../../ui/surface.js";

const HANDLE = 6;

/** @param {Scene} scene */
export function makeBrush({ model, viewport }) {
  const { whole } = viewport;
  const { loads, of } = wholeLoad(model);
  const xOf = (/** @type {number} */ time) =>
    viewport.left + ((time - whole.from) / (whole.to - whole.from)) * viewport.width;
  const timeOf = (/** @type {number} */ x) =>
    whole.from + ((x - viewport.left) / viewport.width) * (whole.to - whole.from);
  /** @param {number} x */
  const partAt = (x) => {
    const [left, right] = [xOf(viewport.from), xOf(viewport.to)];
    if (right - left >= viewport.width - 1 || x < left - HANDLE || x > right + HANDLE)
      return "outside";
    if (right - left < 3 * HANDLE) return "middle";
    return x < left + HANDLE ? "left" : x > right - HANDLE ? "right" : "middle";
  };
  let samples = new Float32Array();

  const surface = new Surface({
    label: "The whole recording",
    draw(pen, _, height) {
      const { left, width } = viewport;
      if (samples.length !== width >> 1)
        samples = sampleLoad(loads, whole.from, whole.to, width >> 1);
      const [start, end] = [xOf(viewport.from), xOf(viewport.to)];
      drawArea(
        pen,
        mix(theme.accent, theme.surface, 0.5),
        samples,
        largest(samples, (value) => value),
        { x: left, y: 5, width, height: height - 5 },
      );
      if (end - start < width - 1) {
        drawBox(pen, theme.raised, left, 0, start - left, height, 0.72);
        drawBox(pen, theme.raised, end, 0, left + width - end, height, 0.72);
        for (const edge of [start, end]) {
          drawBox(pen, theme.text, edge - 0.5, 0, 1, height);
          drawBox(pen, theme.text, edge - 2, height / 2 - 7, 4, 14);
        }
      }
      drawBox(pen, theme.line, left - 1, 0, 1, height);
      drawText(pen, "Whole recording", 16, height / 2 - 8, theme.text);
      setFont(pen, 11);
      drawText(
        pen,
        `${showTime(model.end - model.start)}${loads.length ? `, busy ${of}` : ""}`,
        16,
        height / 2 + 9,
        theme.muted,
      );
    },
    target: (x) =>
      x < viewport.left
        ? undefined
        : {
            cursor: { outside: "crosshair", middle: "grab", left: "ew-resize", right: "ew-resize" }[
              partAt(x)
            ],
            click: () =>
              viewport.show(timeOf(x) - viewport.length / 2, timeOf(x) + viewport.length / 2),
            doubleClick: () => state.go(viewport.showing(whole.from, whole.to)),
          },
    drag(x) {
      const { from, to } = viewport;
      const part = partAt(x);
      const anchor = part === "left" ? to : part === "right" ? from : timeOf(x);
      return {
        move(toX) {
          const time = Math.max(whole.from, Math.min(whole.to, timeOf(toX)));
          if (part === "middle") viewport.show(from + time - anchor, to + time - anchor);
          else viewport.show(Math.min(anchor, time), Math.max(anchor, time));
        },
      };
    },
  });
  surface.canvas.className = "strip";
  return surface;
}
