// Lengths over time, as a point cloud or a heat map. Each cell is a real event: its longest.
import {
  across,
  drawLegend,
  drawXAxis,
  drawYAxis,
  plotArea,
  type Size,
  upward,
} from "../../chart/axes";
import { Chart } from "../../chart/Chart";
import { drawHeatLegend, heatColour } from "../../chart/heat";
import { boxAround, nearest } from "../../chart/nearest";
import { type Box, faded, fitted, type Painter } from "../../chart/painter";
import type { Point } from "../../chart/PointerLayer";
import type { Sheet } from "../../chart/save";
import { clamp, linearScale } from "../../chart/scale";
import { seriesColour } from "../../chart/series";
import { counted, formatDuration, formatTime } from "../../lib/format";
import { Choice } from "../../parts/Controls";
import { follow, go } from "../../shell/location";
import type { Palette } from "../../shell/theme";
import { bandPatch, eventHref, KINDS, type Latencies, type LatencyEvent, type Shown } from "./api";
import { bandBetween, drawMarks, lengthScale } from "./marks";

export type Style = "cloud" | "heat";
const STYLES = [
  ["cloud", "Point cloud"],
  ["heat", "Heat map"],
] as const;
const MOST_COLOURS = 6;

type Cell = Latencies["cells"][number];
const eventOf = (cell: Cell): LatencyEvent => ({ ts: cell[3], dur: cell[4], source: cell[5] });

function layOut(data: Latencies, size: Size) {
  const area = plotArea(size, { top: 26, right: 48 });
  const x = linearScale([data.from, data.to], across(area), 1);
  const y = lengthScale(data, upward(area));
  const edge = (column: number) => Math.round(area.x + (area.width * column) / data.columns);
  const boxOf = ([column, row]: Cell): Box => {
    const [top, bottom] = [Math.round(y(data.edges[row + 1]!)), Math.round(y(data.edges[row]!))];
    return {
      x: edge(column),
      y: top,
      width: edge(column + 1) - edge(column),
      height: Math.max(bottom - top, 1),
    };
  };
  // An event that began before the selected time lies at its edge.
  const dotOf = (ts: number, dur: number): Point => ({ x: Math.max(x(ts), area.x), y: y(dur) });
  return { area, x, y, boxOf, dotOf };
}

export function nameColour(data: Latencies, name: string, palette: Palette): string {
  const index = data.names.slice(0, MOST_COLOURS).findIndex((summary) => summary.name === name);
  return seriesColour(palette, index, name);
}

function drawCloud(painter: Painter, palette: Palette, data: Latencies, size: Size): void {
  const { area, dotOf } = layOut(data, size);
  const idle = faded(palette.muted, 0.4);
  const colours = data.sources.map(({ name }) => nameColour(data, name, palette));
  const radius = data.cells.length > 3000 ? 1.5 : 2.2;
  for (const [, , count, ts, dur, source] of data.cells) {
    const { x, y } = dotOf(ts, dur);
    const colour = faded(colours[source]!, 0.6 + Math.log10(Math.max(count, 1)) / 4);
    painter.circle(x, y, radius, data.sources[source]!.idle ? idle : colour);
  }
  for (const { ts, dur, source } of data.outliers.slice(0, 10)) {
    const { x, y } = dotOf(ts, dur);
    painter.circle(x, y, 4.5, palette.surface);
    painter.circle(x, y, 3.5, colours[source]!);
  }
  const drawn = new Set(data.sources.filter((source) => !source.idle).map(({ name }) => name));
  const entries = data.names.slice(0, MOST_COLOURS).flatMap(({ name }) => {
    if (!name || !drawn.delete(name)) return [];
    return {
      colour: nameColour(data, name, palette),
      label: fitted(name, { size: 11, maxWidth: 90 }),
    };
  });
  if ([...drawn].some(Boolean)) entries.push({ colour: palette.muted, label: "others" });
  if (data.has_idle) entries.push({ colour: idle, label: "waiting for work" });
  drawLegend(painter, palette, area.x, 10, entries);
}

function drawHeat(painter: Painter, palette: Palette, data: Latencies, size: Size): void {
  const { area, boxOf } = layOut(data, size);
  const most = data.cells.reduce((greatest, cell) => Math.max(greatest, cell[2]), 0);
  for (const cell of data.cells) {
    const { x, y, width, height } = boxOf(cell);
    painter.rect(x, y, width, height, heatColour(cell[2], most, palette));
  }
  drawHeatLegend(painter, palette, area.x, 10, most);
}

function sheetOf({ data, placeOf }: Shown): Sheet {
  const edge = (column: number) =>
    Math.round(data.from + ((data.to - data.from) * column) / data.columns);
  return {
    columns: "from_ts to_ts from_ns below_ns count longest_ts longest_dur name place".split(" "),
    rows: data.cells.map((cell) => {
      const [column, row, count, ts, dur, source] = cell;
      const bounds = [edge(column), edge(column + 1), data.edges[row], data.edges[row + 1]];
      return [...bounds, count, ts, dur, data.sources[source]!.name, placeOf(eventOf(cell))];
    }),
  };
}

function Tip({ shown, cell }: { shown: Shown; cell: Cell }) {
  const event = eventOf(cell);
  const { name, idle } = shown.data.sources[event.source]!;
  const others = `The longest of ${counted(cell[2], KINDS[shown.kind].noun)} here. `;
  return (
    <>
      <h3>{`${formatDuration(event.dur)} ${name}${idle ? ", waiting for work" : ""}`}</h3>
      <p>{`${shown.placeOf(event)} at ${formatTime(event.ts, 1000)}`}</p>
      <p class="muted">{cell[2] >= 1.5 && others}A click opens it in the timeline.</p>
    </>
  );
}

export function TimeChart({
  shown,
  style,
  height,
}: {
  shown: Shown;
  style: Style;
  height: number;
}) {
  const { data } = shown;
  const find = (at: Point, size: Size) => {
    const { boxOf, dotOf } = layOut(data, size);
    const middle = (box: Box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
    const placeOf = (cell: Cell) =>
      style === "heat" ? middle(boxOf(cell)) : dotOf(cell[3], cell[4]);
    const cell = nearest(data.cells, placeOf, at);
    return cell && { cell, box: style === "heat" ? boxOf(cell) : boxAround(placeOf(cell)) };
  };
  // A drag that is nearly straight means only the axis that it runs along.
  const onBrush = (box: Box, size: Size) => {
    const { area, x, y } = layOut(data, size);
    const [from, to] = [box.x, box.x + box.width].map((at) =>
      Math.round(clamp(x.invert(at), data.from, data.to)),
    );
    const wide = box.width > Math.min(area.width / 12, box.height) && from! < to!;
    const tall = box.height > 10 || !wide;
    go({
      ...(wide && { from, to }),
      ...(tall && bandPatch(bandBetween(y, box.y, box.y + box.height))),
    });
  };
  return (
    <Chart
      title="Over time"
      note="Click an event. Drag up for a band, across to zoom."
      tools={
        <Choice label="Style" value={style} options={STYLES} onChange={(to) => go({ style: to })} />
      }
      height={height}
      draw={(painter, size, palette) => {
        const { area, x, y } = layOut(data, size);
        drawXAxis(painter, palette, area, x);
        drawYAxis(painter, palette, area, y, formatTime);
        (style === "heat" ? drawHeat : drawCloud)(painter, palette, data, size);
        drawMarks(painter, palette, shown, area, y, "y");
      }}
      sheet={() => sheetOf(shown)}
      hover={(at, size) => {
        const found = find(at, size);
        return (
          found && { box: found.box, clickable: true, tip: <Tip shown={shown} cell={found.cell} /> }
        );
      }}
      onPick={(at, size) => {
        const found = find(at, size);
        if (found) follow(eventHref(shown, eventOf(found.cell)));
      }}
      brush="xy"
      onBrush={onBrush}
    />
  );
}
