// What both charts draw along the axis of lengths.
import { type Box, faded, outline, type Painter, textWidth } from "../../chart/painter";
import { clamp, logScale, type Scale, type Span } from "../../chart/scale";
import type { Palette } from "../../shell/theme";
import { type Latencies, PERCENTILES, type Shown } from "./api";

export function lengthScale({ edges }: Latencies, range: Span): Scale {
  const least = Math.max(edges[0] ?? 1, 0.5);
  return logScale([least / 1.15, Math.max((edges.at(-1) ?? 1) * 1.15, least * 4)], range);
}

/** The lengths between two pixels. A drag to the low end takes in lengths of 0 too. */
export function bandBetween(scale: Scale, one: number, other: number): Span {
  const ends = [scale.invert(one), scale.invert(other)];
  const least = Math.min(...ends);
  return [least < 1 ? 0 : least, Math.max(...ends)];
}

/** The band, and a labelled line at each percentile that has room for one. */
export function drawMarks(
  painter: Painter,
  palette: Palette,
  { data, band }: Shown,
  area: Box,
  scale: Scale,
  axis: "x" | "y",
): void {
  const [right, bottom] = [area.x + area.width, area.y + area.height];
  if (band) {
    const ends = band.map((dur) =>
      clamp(scale(dur), Math.min(...scale.range), Math.max(...scale.range)),
    );
    const [from, size] = [Math.min(...ends), Math.max(Math.abs(ends[1]! - ends[0]!), 2)];
    const box =
      axis === "x" ? { ...area, x: from, width: size } : { ...area, y: from, height: size };
    painter.rect(box.x, box.y, box.width, box.height, palette.highlight);
    outline(painter, box, palette.accent);
  }
  const style = { size: 10 };
  let latest = -Infinity;
  for (const index of [0, 2, 3]) {
    const [at, label] = [
      Math.round(scale(data.all.percentiles[index]!)) + 0.5,
      PERCENTILES[index]!,
    ];
    if (Math.abs(at - latest) < (axis === "x" ? textWidth("median", style) : 12)) continue;
    latest = at;
    const line = axis === "x" ? [at, area.y, at, bottom] : [area.x, at, right, at];
    painter.line(line, faded(palette.text, 0.55), { dash: [3, 3] });
    if (axis === "x")
      painter.text(label, at, area.y - 9, palette.muted, { ...style, align: "center" });
    else painter.text(label, right + 5, at, palette.muted, style);
  }
}
