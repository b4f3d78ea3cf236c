// Curves over time in equal steps, as the API gives them, and the charts that draw them.
import { formatTime } from "../lib/format";
import type { Palette } from "../shell/theme";
import { type Box, faded, type Painter } from "./painter";
import type { Sheet } from "./save";
import { clamp, type Scale } from "./scale";

export interface Levels {
  from: number;
  to: number;
  series: Record<string, number[] | undefined>;
}

export interface Period {
  ts: number;
  dur: number;
}

/** The outline of the steps across the area, as points. */
export function stepPoints(values: readonly number[], area: Box, y: Scale): number[] {
  const width = area.width / values.length;
  return values.flatMap((value, step) => {
    const left = area.x + step * width;
    return [left, y(value), left + width, y(value)];
  });
}

export function fillSteps(
  painter: Painter,
  values: readonly number[],
  area: Box,
  y: Scale,
  colour: string,
): void {
  const floor = [area.x + area.width, y(0), area.x, y(0)];
  painter.polygon([...stepPoints(values, area, y), ...floor], colour);
}

/** A line over a light fill. */
export function drawCurve(
  painter: Painter,
  values: readonly number[],
  area: Box,
  y: Scale,
  colour: string,
): void {
  fillSteps(painter, values, area, y, faded(colour, 0.3));
  painter.line(stepPoints(values, area, y), colour, { width: 1.25 });
}

/** At least two pixels wide, so that it can be seen and hit. */
export function boxOf({ ts, dur }: Period, area: Box, x: Scale): Box {
  const left = clamp(x(ts), area.x, area.x + area.width);
  return {
    ...area,
    x: left,
    width: Math.max(Math.min(x(ts + dur), area.x + area.width) - left, 2),
  };
}

export function shade(painter: Painter, { x, y, width, height }: Box, colour: string): void {
  painter.rect(x, y, width, height, colour);
}

export const gapColour = (palette: Palette, chosen: boolean): string =>
  faded(palette.series[4] ?? palette.warning, chosen ? 0.42 : 0.14);

export function valueAt(values: readonly number[], area: Box, pixel: number): number {
  const step = Math.floor(((pixel - area.x) / area.width) * values.length);
  return values[clamp(step, 0, values.length - 1)] ?? 0;
}

export const timeAt = (x: Scale, pixel: number): string =>
  formatTime(clamp(x.invert(pixel), ...x.domain), (x.domain[1] - x.domain[0]) / 500);

export function levelsSheet({ from, to, series }: Levels): Sheet {
  const curves = Object.values(series);
  const steps = curves[0] ?? [];
  return {
    columns: ["ts", ...Object.keys(series)],
    rows: steps.map((_, step) => [
      Math.round(from + ((to - from) * step) / steps.length),
      ...curves.map((values) => values?.[step]),
    ]),
  };
}
