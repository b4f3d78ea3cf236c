// All that is drawn, and where things lie on the canvas.
import type { Size } from "../../chart/axes";
import type { Box } from "../../chart/painter";
import { linearScale, type Scale, type Span } from "../../chart/scale";
import type { Course, Found, Lanes, ThreadTrack, Tracks } from "./answers";
import { type Row, rowsBetween } from "./rows";

export interface Scene {
  tracks: Tracks;
  threads: ReadonlyMap<number, ThreadTrack>;
  rows: readonly Row[];
  scroll: number;
  view: Span;
  /** The last answer. It is stretched to the view until the next one comes. */
  lanes?: Lanes;
  /** Activity over the whole recording, from 0 to 1. */
  overview: readonly number[];
  found?: Found;
  course?: Course;
  /** Those of the shared selection. */
  range?: Span;
  states: readonly string[];
}

/** They are the same as long as the picture is. */
export const partsOf = ({ view, range, states, ...others }: Scene): unknown[] => [
  [view, range, states].join(";"),
  ...Object.values(others),
];

export const LABELS = 196;
export const OVERVIEW_HEIGHT = 20;
const AXIS_HEIGHT = 22;
const LEGEND_HEIGHT = 24;
export const SCROLLBAR = 14;

export interface Geometry {
  /** Of the lanes, without their labels. */
  area: Box;
  x: Scale;
  /** The same for the overview strip. */
  whole: Scale;
  visible: Row[];
  yOf: (row: Row) => number;
}

export function areaIn({ width, height }: Size): Box {
  const y = OVERVIEW_HEIGHT + AXIS_HEIGHT;
  return {
    x: LABELS,
    y,
    width: Math.max(width - LABELS - SCROLLBAR, 1),
    height: Math.max(height - y - LEGEND_HEIGHT, 1),
  };
}

export function geometryOf({ view, tracks, rows, scroll }: Scene, size: Size): Geometry {
  const area = areaIn(size);
  const across: Span = [area.x, area.x + area.width];
  return {
    area,
    x: linearScale(view, across, 1),
    whole: linearScale([0, tracks.duration], across),
    visible: rowsBetween(rows, scroll, scroll + area.height),
    yOf: (row) => area.y + row.top - scroll,
  };
}

/** The whole pixels of a stretch of time, at least one, cut a little outside the area. */
export function pixelsOf({ x, area }: Geometry, ts: number, dur: number): [number, number] {
  const left = Math.max(Math.round(x(ts)), area.x - 4);
  const right = Math.min(Math.round(x(ts + dur)), area.x + area.width + 4);
  return [left, right < left ? 0 : Math.max(right - left, 1)];
}

export function threadName(threads: Scene["threads"], id: number): string {
  const thread = threads.get(id);
  return thread ? `${thread.name} ${thread.tid}` : "an unknown thread";
}
