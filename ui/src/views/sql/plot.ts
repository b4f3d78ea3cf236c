// Lays out and draws the answer of api/sql/plot.
import {
  across,
  drawLegend,
  drawXAxis,
  drawYAxis,
  plotArea,
  type Size,
  upward,
} from "../../chart/axes";
import { drawHeatLegend, heatColour } from "../../chart/heat";
import { type Box, faded, fitted, type Painter, textWidth } from "../../chart/painter";
import type { Cell, Sheet } from "../../chart/save";
import { linearScale, logScale, type Scale, type Span } from "../../chart/scale";
import { seriesColour } from "../../chart/series";
import type { Palette } from "../../shell/theme";
import { type Axis, formatQuantity, type Panel, type Plot } from "./api";

export interface PlacedPanel {
  panel: Panel;
  area: Box;
  x: Scale;
  y: Scale;
}

const LABEL = { size: 11 };

function valuesOf(panel: Panel, which: 0 | 1): number[] {
  if (panel.grid) return which ? panel.grid.y_edges : panel.grid.x_edges;
  return panel.series.flatMap(({ points }) => points.map((point) => point[which]));
}

function scaleOf(axis: Axis, values: readonly number[], range: Span, roomy: boolean): Scale {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (!axis.log || value > 0) [least, most] = [Math.min(least, value), Math.max(most, value)];
  }
  if (least > most) least = most = 1;
  const margin = roomy || least === most;
  if (axis.log) return logScale(margin ? [least / 1.5, most * 1.5] : [least, most], range);
  if (roomy && least > 0 && least < most * 0.6) least = 0;
  const room = margin ? (most - least || Math.abs(most) || 1) * 0.05 : 0;
  const leastStep = values.every(Number.isInteger) ? 1 : 0;
  return linearScale([least === 0 ? 0 : least - room, most + room], range, leastStep);
}

export function layOut(plot: Plot, size: Size): PlacedPanel[] {
  const whole = plotArea(size, { left: 72, top: 0, bottom: 40 });
  const x = scaleOf(
    plot.x,
    plot.panels.flatMap((panel) => valuesOf(panel, 0)),
    across(whole),
    false,
  );
  const share = whole.height / plot.panels.length;
  return plot.panels.map((panel, index) => {
    const area = { ...whole, y: index * share + 28, height: Math.max(share - 28, 1) };
    return { panel, area, x, y: scaleOf(panel.y, valuesOf(panel, 1), upward(area), !panel.grid) };
  });
}

function drawGrid(painter: Painter, palette: Palette, { panel, area, x, y }: PlacedPanel): void {
  const cells = [...cellsOf(panel)];
  const most = cells.reduce((greatest, cell) => Math.max(greatest, cell.count), 0);
  for (const { xs, ys, count } of cells) {
    const [left, top] = [Math.round(x(xs[0])), Math.round(y(ys[1]))];
    const [width, height] = [Math.round(x(xs[1])) - left, Math.round(y(ys[0])) - top];
    painter.rect(left, top, width, height, heatColour(count, most, palette));
  }
  drawHeatLegend(painter, palette, area.x + area.width - 210, area.y - 14, most);
}

export function* cellsOf({ grid }: Panel): Generator<{ xs: Span; ys: Span; count: number }> {
  if (!grid) return;
  const { x_edges: xs, y_edges: ys } = grid;
  for (const [at, count] of grid.values.entries()) {
    const [column, row] = [Math.floor(at / (ys.length - 1)), at % (ys.length - 1)];
    if (count) yield { xs: [xs[column]!, xs[column + 1]!], ys: [ys[row]!, ys[row + 1]!], count };
  }
}

function drawSeries(
  painter: Painter,
  placed: PlacedPanel,
  points: readonly Span[],
  colour: string,
): void {
  const { panel, area, x, y } = placed;
  const stepped = panel.kind !== "line" && panel.kind !== "scatter";
  if (panel.kind === "scatter" || (!stepped && points.length < 60) || points.length === 1) {
    const radius = points.length > 2000 ? 1.6 : 2.6;
    for (const point of points)
      painter.circle(x(point[0]), y(point[1]), radius, faded(colour, 0.8));
  }
  if (panel.kind === "scatter") return;
  const path = points.flatMap(([along, up], index) => {
    const before = points[index - 1];
    return stepped && before ? [x(along), y(before[1]), x(along), y(up)] : [x(along), y(up)];
  });
  if (panel.kind === "histogram" && path.length > 0) {
    const floor = area.y + area.height;
    painter.polygon([path[0]!, floor, ...path, path.at(-2)!, floor], faded(colour, 0.25));
  }
  painter.line(path, colour, { width: 1.5 });
}

export function drawPlot(painter: Painter, size: Size, palette: Palette, plot: Plot): void {
  const panels = layOut(plot, size);
  for (const placed of panels) {
    const { panel, area, x, y } = placed;
    const last = placed === panels.at(-1);
    drawXAxis(painter, palette, area, x, (value, step) =>
      last ? formatQuantity(value, plot.x.unit, step) : "",
    );
    drawYAxis(painter, palette, area, y, (value, step) =>
      formatQuantity(value, panel.y.unit, step),
    );
    const title = fitted(panel.y.label, { ...LABEL, bold: true, maxWidth: 240 });
    painter.text(title, area.x, area.y - 14, palette.text, { ...LABEL, bold: true });
    if (panel.grid) drawGrid(painter, palette, placed);
    painter.clip(
      { x: area.x - 4, y: area.y - 4, width: area.width + 8, height: area.height + 8 },
      () => {
        // Those without a colour of their own go below the others.
        for (const grey of [true, false]) {
          for (const [index, { name, points }] of panel.series.entries()) {
            if (index >= palette.series.length !== grey) continue;
            drawSeries(painter, placed, points, seriesColour(palette, index, name));
          }
        }
      },
    );
    const entries = panel.series.slice(0, palette.series.length + 1).map(({ name }, index) => ({
      colour: seriesColour(palette, index, name),
      label: index < palette.series.length ? fitted(name, { ...LABEL, maxWidth: 120 }) : "others",
    }));
    const left = area.x + textWidth(title, { ...LABEL, bold: true }) + 20;
    drawLegend(
      painter,
      palette,
      left,
      area.y - 14,
      entries.filter(({ label }) => label),
    );
  }
  painter.text(plot.x.label, size.width / 2, size.height - 11, palette.text, {
    ...LABEL,
    bold: true,
    align: "center",
  });
}

export function sheetOfPlot({ x, panels }: Plot): Sheet {
  const y = panels.length === 1 ? panels[0]!.y.label : "value";
  if (panels[0]?.grid) {
    const rows = panels.flatMap((panel) =>
      [...cellsOf(panel)].map(({ xs, ys, count }) => [panel.y.label, ...xs, ...ys, count]),
    );
    return {
      columns: ["panel", `${x.label}_from`, `${x.label}_to`, `${y}_from`, `${y}_to`, "count"],
      rows,
    };
  }
  const rows = panels.flatMap((panel) =>
    panel.series.flatMap(({ name, points }) => {
      const series = [panels.length > 1 || !name ? panel.y.label : "", name]
        .filter(Boolean)
        .join(" ");
      return points.map((point): Cell[] => [...point, series]);
    }),
  );
  return { columns: [x.label, y, "series"], rows };
}
