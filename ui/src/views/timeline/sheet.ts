// What is in sight, as a table.
import type { Size } from "../../chart/axes";
import type { Cell, Sheet } from "../../chart/save";
import { familyOf, type Grid, type Lane, shareAt } from "./answers";
import { labelOf } from "./drawLane";
import { geometryOf, type Scene } from "./scene";

type Line = [ts: number, dur: number, what: string, value?: number];

function* linesOf(scene: Scene, family: string, lane: Lane, grid: Grid): Generator<Line> {
  for (const item of lane.events ?? [])
    yield [item[0], item[1], labelOf(scene, family, lane, item)];
  for (let column = 0; column < grid.columns; column++) {
    const ts = grid.start + column * grid.step;
    for (const series of ["mean", "low", "high", "counts"] as const) {
      const value = lane[series]?.[column];
      if (value !== undefined) yield [ts, grid.step, series, value];
    }
    for (const [shade, digits] of (lane.shares ?? []).entries()) {
      const share = Number(shareAt(digits, column).toFixed(2));
      if (share > 0) yield [ts, grid.step, `share of ${lane.shades?.[shade]}`, share];
    }
  }
}

export function sheetOf(scene: Scene, size: Size): Sheet {
  const rows: Cell[][] = [];
  const [start, end] = scene.view;
  for (const row of geometryOf(scene, size).visible) {
    for (const strip of row.strips) {
      const [family, lane] = [familyOf(strip.lane), scene.lanes?.lanes[strip.lane]];
      if (!lane || !scene.lanes) continue;
      for (const [ts, dur, what, value] of linesOf(scene, family, lane, scene.lanes)) {
        if (ts < end && ts + dur >= start)
          rows.push([row.label, row.note, family, ts, dur, what, value]);
      }
    }
  }
  return { columns: ["track", "tid", "lane", "ts", "dur", "what", "value"], rows };
}
