// The colours of heat maps, which darken or brighten steadily, so any eye can order them.
import { formatCompact } from "../lib/format";
import type { Palette } from "../shell/theme";
import { type Painter, textWidth } from "./painter";
import { clamp } from "./scale";

const LIGHT = [0x9cc9e8, 0x4a8fd0, 0x28479e, 0x150b45];
const DARK = [0x2f4d80, 0x2b8ca8, 0x6cd08a, 0xfdf08a];

/** On a logarithmic scale from 1 to `most`. Even the least stands out from the background. */
export function heatColour(value: number, most: number, palette: Palette): string {
  const stops = palette.dark ? DARK : LIGHT;
  const along =
    clamp(Math.log(value) / Math.log(Math.max(most, 2)) || 0, 0, 1) * (stops.length - 1);
  const index = Math.min(Math.floor(along), stops.length - 2);
  const channel = (shift: number) => {
    const [from, to] = [(stops[index]! >> shift) & 255, (stops[index + 1]! >> shift) & 255];
    return Math.round(from + (to - from) * (along - index))
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(16)}${channel(8)}${channel(0)}`;
}

export function drawHeatLegend(
  painter: Painter,
  palette: Palette,
  x: number,
  y: number,
  most: number,
): void {
  const [steps, style, lead] = [24, { size: 11 }, "In a cell: 1"];
  const top = Math.max(most, 2);
  painter.text(lead, x, y, palette.muted, style);
  x += textWidth(lead, style) + 6;
  for (let step = 0; step < steps; ++step) {
    painter.rect(
      Math.round(x) + step * 4,
      y - 5,
      4,
      10,
      heatColour(top ** (step / (steps - 1)), top, palette),
    );
  }
  painter.text(formatCompact(Math.round(top)), x + steps * 4 + 6, y, palette.muted, style);
}
