// What lies over the lanes: gaps, wake-ups, the critical path and the selection.
import { faded, outline } from "../../chart/painter";
import { STATE_COLOURS } from "../../lib/states";
import { type Canvas, hatch } from "./drawLane";
import { type Row, rowWith } from "./rows";
import { pixelsOf } from "./scene";

// More would hide the lanes, and could not be told apart.
const MOST_ARROWS = 60;
const LEAST_SLEEP_WITH_ARROW = 8;

function threadRows(rows: readonly Row[]): Map<number | undefined, Row> {
  const own = rows.filter((row) => row.place.thread !== undefined);
  return new Map(own.map((row) => [row.place.thread, row]));
}

function barOf({ geometry }: Canvas, row: Row) {
  const { y = 0, height = 0 } = row.strips[0] ?? {};
  const top = geometry.yOf(row) + y;
  return { top, height, middle: top + height / 2 };
}

/** A CPU's own gaps are hatched. Any gap may have taken events from any other row. */
function drawGaps({ painter, palette, scene, geometry }: Canvas): void {
  const gaps = scene.lanes?.gaps ?? [];
  const joined: [number, number][] = [];
  for (const [ts, dur] of gaps) {
    const [x, width] = pixelsOf(geometry, ts, dur);
    const last = joined.at(-1);
    if (last && x <= last[0] + last[1]) last[1] = Math.max(last[1], x + width - last[0]);
    else if (width > 0) joined.push([x, width]);
  }
  for (const row of geometry.visible) {
    if (row.strips.length === 0) continue;
    const [y, height, { cpu }] = [geometry.yOf(row), row.height, row.place];
    const own = gaps
      .filter((gap) => gap[2] === cpu)
      .map((gap) => pixelsOf(geometry, gap[0], gap[1]));
    for (const [x, width] of cpu === undefined ? joined : own) {
      if (cpu !== undefined) painter.rect(x, y, width, height, palette.surface);
      hatch(
        painter,
        { x, y, width, height },
        faded(palette.danger, cpu === undefined ? 0.35 : 0.8),
      );
    }
  }
}

function arrow(on: Canvas, ts: number, from: Row, to: Row, colour: string, width: number): void {
  const x = Math.round(on.geometry.x(ts)) + (width % 2) / 2;
  const { area } = on.geometry;
  if (x < area.x || x > area.x + area.width) return;
  const within = (y: number) => Math.min(Math.max(y, area.y - 20), area.y + area.height + 20);
  const [tail, tip] = [within(barOf(on, from).middle), within(barOf(on, to).middle)];
  const [back, half] = [Math.sign(tail - tip) * (5 + width), 2 + width];
  on.painter.circle(x, tail, 1 + width, colour);
  on.painter.line([x, tail, x, tip + back], colour, { width });
  on.painter.polygon([x, tip, x - half, tip + back, x + half, tip + back], colour);
}

function drawWakeUps(on: Canvas): void {
  const rows = threadRows(on.geometry.visible);
  const [start, end] = on.scene.view;
  const wakeUps: [number, Row, Row][] = [];
  for (const [thread, row] of rows) {
    for (const [ts, dur, , waker] of on.scene.lanes?.lanes[`states:${thread}`]?.events ?? []) {
      const from = typeof waker === "number" ? rows.get(waker) : undefined;
      if (!from || from === row || ts + dur < start || ts + dur > end) continue;
      if (pixelsOf(on.geometry, ts, dur)[1] >= LEAST_SLEEP_WITH_ARROW) {
        wakeUps.push([ts + dur, from, row]);
      }
    }
  }
  if (wakeUps.length > MOST_ARROWS) return;
  for (const [ts, from, to] of wakeUps) arrow(on, ts, from, to, faded(on.palette.text, 0.5), 1);
}

function drawCourse(on: Canvas): void {
  const { painter, palette, geometry } = on;
  const { area } = geometry;
  const veil = faded(palette.surface, 0.62);
  for (const row of on.scene.rows) {
    const top = geometry.yOf(row);
    const inSight = top + row.height > area.y && top < area.y + area.height;
    if (inSight && !row.heading) painter.rect(area.x, top, area.width, row.height, veil);
  }
  const rows = threadRows(on.scene.rows);
  const line: number[] = [];
  for (const [ts, dur, thread, state, cause] of on.scene.course?.segments ?? []) {
    const row = rows.get(thread);
    const [x, width] = pixelsOf(geometry, ts, dur);
    if (!row || width === 0) continue;
    const { top, height } = barOf(on, row);
    painter.rect(x, top, width, height, STATE_COLOURS[state]);
    const label = cause === "code" || cause === "cpu" ? state : `${state}: ${cause}`;
    const left = Math.max(x, area.x) + 4;
    const style = { size: 11, maxWidth: x + width - left - 3 };
    if (width > 26) painter.text(label, left, top + height / 2, palette.ink, style);
    line.push(x, top + height, x + width, top + height);
  }
  painter.line(line, palette.accent, { width: line.length > 400 ? 1 : 2 });
}

function drawSelected(on: Canvas): void {
  const { painter, palette, scene, geometry } = on;
  if (!scene.found) return;
  const { event, cursor, waker } = scene.found;
  const { area } = geometry;
  const at = Math.round(geometry.x(cursor));
  if (at >= area.x && at <= area.x + area.width) {
    painter.rect(at, area.y, 1, area.height, faded(palette.accent, 0.55));
  }
  const row = rowWith(scene.rows, event.lane);
  if (!row) return;
  const strip = row.strips.find(({ lane }) => lane === event.lane) ?? { y: 0, height: 0 };
  const [x, width] = pixelsOf(geometry, event.at, event.dur);
  const box = { x: x - 1, y: geometry.yOf(row) + strip.y - 1, width: width + 2 };
  if (width > 0) outline(painter, { ...box, height: strip.height + 2 }, palette.text, { width: 2 });
  const from =
    waker?.thread === undefined ? undefined : rowWith(scene.rows, `states:${waker.thread}`);
  if (waker && from && from !== row && !scene.course) {
    arrow(on, waker.ts, from, row, palette.accent, 2);
  }
}

export function drawOverlays(on: Canvas): void {
  drawGaps(on);
  if (on.scene.course) drawCourse(on);
  else drawWakeUps(on);
  drawSelected(on);
}
