// The colours of lines and points.
import { STATE_COLOURS, STATES } from "../lib/states";
import type { Palette } from "../shell/theme";

/** A pale #rrggbb in the same hue, dark enough for small marks on white. */
const deepened = (colour: string): string =>
  colour.replace(/[0-9a-f]{2}/g, (pair) =>
    Math.round(215 * (parseInt(pair, 16) / 255) ** 1.6)
      .toString(16)
      .padStart(2, "0"),
  );

/** A series that is named after a state has that state's colour. */
export function seriesColour(palette: Palette, index: number, name: string): string {
  const state = STATES.find((each) => each === name);
  if (!state) return palette.series[index] ?? palette.muted;
  return palette.dark ? STATE_COLOURS[state] : deepened(STATE_COLOURS[state]);
}
