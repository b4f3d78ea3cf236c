// One lane: a curve, or single events and the columns that sum up the rest.
import { type Box, faded, type Painter } from "../../chart/painter";
import { formatBytes, formatCompact } from "../../lib/format";
import type { Palette } from "../../shell/theme";
import { familyOf, type Grid, type Item, type Lane, shareAt } from "./answers";
import { colourOf } from "./colours";
import { type Geometry, pixelsOf, type Scene, threadName } from "./scene";

export interface Canvas {
  painter: Painter;
  palette: Palette;
  scene: Scene;
  geometry: Geometry;
}

interface LaneCanvas extends Canvas {
  family: string;
  lane: Lane;
  /** Of each column, and the right edge of the last. */
  edges: readonly number[];
  y: number;
  height: number;
}

// A state that is rare in its column still gets this many pixels.
const LEAST_HEIGHT = 2;
const LEAST_LABELLED = 26;
const HATCH_SPACING = 7;

export function edgesOf({ x, area }: Geometry, { start, step, columns }: Grid): number[] {
  const [left, right] = [area.x, area.x + area.width];
  const edge = (column: number) => Math.round(x(start + column * step));
  return Array.from({ length: columns + 1 }, (_, i) => Math.min(Math.max(edge(i), left), right));
}

export function hatch(painter: Painter, box: Box, colour: string): void {
  if (box.width < 4) return painter.rect(box.x, box.y, box.width, box.height, colour);
  painter.clip(box, () => {
    for (let x = box.x - box.height; x < box.x + box.width; x += HATCH_SPACING) {
      painter.line([x, box.y + box.height, x + box.height, box.y], colour);
    }
  });
}

/** Bars that stand on the lane's floor. Neighbours of one height are one rectangle. */
function bars(on: LaneCanvas, heights: ArrayLike<number>, colour: string): void {
  const { painter, edges } = on;
  for (let first = 0, next = 1; first < heights.length; first = next++) {
    const height = heights[first] ?? 0;
    while (next < heights.length && heights[next] === height) next++;
    const [left = 0, right = 0] = [edges[first], edges[next]];
    if (height > 0 && right > left) {
      painter.rect(left, on.y + on.height - height, right - left, height, colour);
    }
  }
}

const stacked = new WeakMap<Lane, [shade: string, tops: Uint8Array][]>();

/** The top of each shade's part of each column, the uppermost shade first. Sleep is uppermost. */
function topsOf(lane: Lane, columns: number, height: number): [string, Uint8Array][] {
  const known = stacked.get(lane);
  if (known) return known;
  const parts = (lane.shares ?? []).map((digits, i) => [lane.shades?.[i] ?? "", digits] as const);
  const last = (shade: string) => Number(shade === "sleeping" || shade === "idle");
  const reached = new Uint8Array(columns);
  const layers: [string, Uint8Array][] = [];
  for (const [shade, digits] of parts.sort(([a], [b]) => last(a) - last(b))) {
    if (!digits) continue;
    const tops = new Uint8Array(columns);
    for (let column = 0; column < digits.length; column++) {
      if (digits[column] === "0") continue;
      const own = Math.max(Math.round(shareAt(digits, column) * height), LEAST_HEIGHT);
      // What is above the others fills the column, or rounding would leave a ragged edge.
      reached[column] = last(shade) ? height : Math.min((reached[column] ?? 0) + own, height);
      tops[column] = reached[column] ?? 0;
    }
    layers.unshift([shade, tops]);
  }
  stacked.set(lane, layers);
  return layers;
}

export function labelOf(scene: Scene, family: string, lane: Lane, [, , shade, what]: Item): string {
  const name = lane.shades?.[shade] ?? "";
  if (typeof what === "string") return what;
  if (family === "requests") return what ? `${name} ${formatBytes(what)}` : name;
  if (family !== "turns") return name;
  return what !== undefined
    ? threadName(scene.threads, what)
    : name === "other"
      ? "other task"
      : name;
}

function drawEvent(on: LaneCanvas, item: Item): void {
  const { painter, palette, scene, family, y, height } = on;
  const [x, width] = pixelsOf(on.geometry, item[0], item[1]);
  const shade = on.lane.shades?.[item[2]] ?? "";
  const name = typeof item[3] === "string" ? item[3] : undefined;
  const colour = colourOf(family, shade, name, palette, scene.states);
  if (width === 0 || !colour) return;
  if (shade === "hit") {
    const [middle, r] = [y + height / 2, height / 2];
    return painter.polygon([x - r, middle, x, y, x + r, middle, x, y + height], colour);
  }
  if (shade === "unknown" && family !== "samples") {
    return hatch(painter, { x, y, width, height }, faded(palette.muted, 0.7));
  }
  const parted = family !== "states" && width > 5 ? 1 : 0;
  painter.rect(x, y, family === "samples" ? 2 : width - parted, height, colour);
  if (width < LEAST_LABELLED) return;
  const left = Math.max(x, on.geometry.area.x) + 4;
  const ink = shade === "sleeping" || colour.length > 7 ? palette.muted : palette.ink;
  const style = { size: height > 12 ? 11 : 10, maxWidth: x + width - left - 3 };
  painter.text(labelOf(scene, family, on.lane, item), left, y + height / 2 + 0.5, ink, style);
}

function drawEvents(on: LaneCanvas): void {
  const { painter, palette, scene, family, lane, y, height } = on;
  for (const [shade, tops] of topsOf(lane, on.edges.length - 1, height)) {
    const colour = colourOf(family, shade, undefined, palette, scene.states);
    if (colour) bars(on, tops, colour);
  }
  if (lane.counts?.length) {
    const most = Math.max(...lane.counts);
    const heights = lane.counts.map((n) => n && Math.ceil(height * (0.4 + (0.6 * n) / most)));
    bars(on, heights, colourOf(family, "running", undefined, palette, scene.states) ?? "");
  }
  for (const item of lane.events ?? []) drawEvent(on, item);
  for (const [ts, dur] of lane.outliers ?? []) {
    const x = on.geometry.x(ts + dur / 2);
    painter.polygon([x - 3.5, y, x + 3.5, y, x, y + 5], palette.text);
  }
}

export const formatLevel = (family: string, value: number): string =>
  family === "throughput" ? `${formatBytes(value * 1000)}/s` : formatCompact(value);

/** The value at the top of a curve's lane. */
export function ceilingOf(scene: Scene, family: string, lane: Lane): number {
  if (family === "busy") return Math.max(scene.tracks.cpus, 1);
  return Math.max(...((family === "depth" ? lane.high : lane.mean) ?? []), 1);
}

/** The mean, between the least and the most of each column, so that no dip or peak is lost. */
function drawCurve(on: LaneCanvas): void {
  const { lane, family, height } = on;
  const ceiling = ceilingOf(on.scene, family, lane);
  const colour = on.palette.series[family === "busy" ? 1 : 2] ?? "";
  const heights = (values: number[] = []) =>
    values.map((value) => Math.min(Math.ceil((value / ceiling) * height), height));
  if (family !== "throughput") bars(on, heights(lane.high), faded(colour, 0.2));
  bars(on, heights(lane.mean), faded(colour, family === "throughput" ? 0.6 : 0.4));
  if (family !== "throughput") bars(on, heights(lane.low), faded(colour, 0.35));
}

export function drawLane(on: Canvas, edges: number[], name: string, y: number, height: number) {
  const lane = on.scene.lanes?.lanes[name];
  if (!lane) return;
  const laneCanvas = { ...on, family: familyOf(name), lane, edges, y, height };
  if (lane.mean) drawCurve(laneCanvas);
  else drawEvents(laneCanvas);
}
