import { formatTime } from "../lib/format";
import type { Palette } from "../shell/theme";
import { type Box, type Painter, textWidth } from "./painter";
import { clamp, type Scale } from "./scale";

/** `step` is the distance to the neighbouring tick, so formatTime() is such a function. */
export type TickFormat = (value: number, step: number) => string;

export interface Size {
  width: number;
  height: number;
}

const LABEL = { size: 11 };

/** What remains of a chart within the room for its axes. */
export function plotArea(size: Size, { left = 60, right = 16, top = 10, bottom = 24 } = {}): Box {
  const width = Math.max(size.width - left - right, 1);
  return { x: left, y: top, width, height: Math.max(size.height - top - bottom, 1) };
}

export const across = (area: Box) => [area.x, area.x + area.width] as const;
export const upward = (area: Box) => [area.y + area.height, area.y] as const;

function labelled(scale: Scale, spacing: number, format: TickFormat) {
  return scale.ticks(spacing).map((tick, index, ticks) => {
    const neighbour = ticks[index + 1] ?? ticks[index - 1] ?? 0;
    return { at: Math.round(scale(tick)), label: format(tick, Math.abs(neighbour - tick)) };
  });
}

/** Grid lines through the area, and labels below it or above. */
export function drawXAxis(
  painter: Painter,
  palette: Palette,
  area: Box,
  scale: Scale,
  format: TickFormat = formatTime,
  side: "below" | "above" = "below",
): void {
  const y = side === "below" ? area.y + area.height + 13 : area.y - 10;
  for (const { at, label } of labelled(scale, 96, format)) {
    painter.rect(at, area.y, 1, area.height, palette.grid);
    const half = textWidth(label, LABEL) / 2;
    const x = clamp(at, half, area.x + area.width + 12 - half);
    painter.text(label, x, y, palette.muted, { ...LABEL, align: "center" });
  }
  painter.rect(
    area.x,
    side === "below" ? area.y + area.height : area.y,
    area.width,
    1,
    palette.border,
  );
}

/** Grid lines through the area, and labels to its left. */
export function drawYAxis(
  painter: Painter,
  palette: Palette,
  area: Box,
  scale: Scale,
  format: TickFormat,
): void {
  for (const { at, label } of labelled(scale, 26, format)) {
    painter.rect(area.x, at, area.width, 1, palette.grid);
    painter.text(label, area.x - 8, at, palette.muted, { ...LABEL, align: "right" });
  }
}

/** A row of swatches and names, within the picture so that saved files have it too. */
export function drawLegend(
  painter: Painter,
  palette: Palette,
  x: number,
  y: number,
  entries: readonly { colour: string; label: string }[],
): void {
  for (const { colour, label } of entries) {
    painter.rect(x, y - 5, 10, 10, colour);
    painter.text(label, x + 15, y, palette.muted, LABEL);
    x += textWidth(label, LABEL) + 30;
  }
}
