// What lies under the pointer.
import type { Size } from "../../chart/axes";
import type { Hover, Point } from "../../chart/PointerLayer";
import { counted, formatDuration, formatTime } from "../../lib/format";
import type { Patch } from "../../shell/location";
import { familyOf, type Item, type Lane, shareAt } from "./answers";
import { formatLevel, labelOf } from "./drawLane";
import type { Row, Strip } from "./rows";
import { type Geometry, geometryOf, pixelsOf, type Scene, threadName } from "./scene";

// How far beside a hairline the pointer may be.
const REACH = 3;

export interface Pointed {
  geometry: Geometry;
  row: Row;
  ts: number;
  strip?: Strip;
  lane?: Lane;
  item?: Item;
  /** That in which events are summed up, if there are any. */
  column?: number;
}

function itemAt(geometry: Geometry, items: readonly Item[], x: number): Item | undefined {
  let best: Item | undefined;
  for (const item of items) {
    const [left, width] = pixelsOf(geometry, item[0], item[1]);
    const reach = width < 2 * REACH ? REACH : 0;
    const hit = width > 0 && x >= left - reach && x < left + width + reach;
    if (hit && (!best || item[1] < best[1])) best = item;
  }
  return best;
}

const isFilled = (lane: Lane, column: number): boolean =>
  Boolean(lane.mean?.length ?? lane.counts?.[column]) ||
  (lane.shares ?? []).some((digits) => shareAt(digits, column) > 0);

export function pointedAt(scene: Scene, size: Size, at: Point): Pointed | undefined {
  const geometry = geometryOf(scene, size);
  const { area } = geometry;
  const row = geometry.visible.findLast((each) => geometry.yOf(each) <= at.y);
  if (!row || at.y < area.y || at.y >= area.y + area.height) return undefined;
  const y = at.y - geometry.yOf(row);
  if (y >= row.height) return undefined;
  const pointed = { geometry, row, ts: Math.round(geometry.x.invert(at.x)) };
  if (at.x < area.x || !scene.lanes) return pointed;
  const { start, step } = scene.lanes;
  const under = row.strips.filter((strip) => y >= strip.y - 1 && y <= strip.y + strip.height);
  for (const strip of under.reverse()) {
    const lane = scene.lanes.lanes[strip.lane] ?? {};
    const outlier = itemAt(geometry, lane.outliers ?? [], at.x);
    const item = outlier ?? itemAt(geometry, lane.events ?? [], at.x);
    const own = Math.floor((pointed.ts - start) / step);
    const column = [own, own - 1, own + 1].find((each) => isFilled(lane, each));
    const narrow = item && pixelsOf(geometry, item[0], item[1])[1] < 2 * REACH;
    if (item && (narrow || column === undefined)) return { ...pointed, strip, lane, item };
    if (column !== undefined) return { ...pointed, strip, lane, column };
  }
  return pointed;
}

/** The parameters of timeline/event for a click there. */
export function clueOf(scene: Scene, { row, strip, item, column, ts }: Pointed): Patch | undefined {
  if (!strip?.kind || !scene.lanes) return undefined;
  const track = { ...row.place, kind: strip.kind };
  if (item) return { ...track, at: item[0], dur: item[1], cursor: ts };
  const { start, step } = scene.lanes;
  const within = Math.ceil(step / 2);
  return { ...track, at: start + (column ?? 0) * step + within, within };
}

function columnText(family: string, lane: Lane, column: number): string {
  if (lane.counts)
    return counted(lane.counts[column] ?? 0, family === "samples" ? "sample" : "hit");
  if (lane.mean) {
    const level = (values?: number[]) => formatLevel(family, values?.[column] ?? 0);
    const [low, high] = [level(lane.low), level(lane.high)];
    const steady = low === high || family === "throughput";
    return steady ? level(lane.mean) : `${level(lane.mean)} on average, from ${low} to ${high}`;
  }
  const shares = (lane.shares ?? []).flatMap((digits, shade) => {
    const share = shareAt(digits, column);
    const text = share < 0.03 ? "under 3%" : `${Math.round(share * 100)}%`;
    return share > 0 ? `${lane.shades?.[shade]} ${text}` : [];
  });
  return shares.join(", ");
}

export function hoverAt(scene: Scene, size: Size, at: Point): Hover | undefined {
  const pointed = pointedAt(scene, size, at);
  if (!pointed) return undefined;
  const { geometry, row, strip, lane, item, column, ts } = pointed;
  if (row.fold) return { clickable: true };
  const title = `${row.label} ${row.note}`;
  const lost = scene.lanes?.gaps.find(([from, dur]) => ts >= from && ts <= from + dur);
  const warning = lost && <p class="lost">CPU {lost[2]} lost its events here</p>;
  if (!strip || !lane) return { tip: at.x < geometry.area.x ? title : warning };
  const family = familyOf(strip.lane);
  const step = scene.lanes?.step ?? 1;
  const [from, dur] = item ?? [(scene.lanes?.start ?? 0) + (column ?? 0) * step, step];
  const [x, width] = pixelsOf(geometry, from, dur);
  const waker = family === "states" && typeof item?.[3] === "number" ? item[3] : undefined;
  const tip = (
    <>
      <b>{item ? labelOf(scene, family, lane, item) : columnText(family, lane, column ?? 0)}</b>
      {item && dur > 0 && ` ${formatDuration(dur)}`}
      {waker !== undefined && <p>woken by {threadName(scene.threads, waker)}</p>}
      <p class="muted">
        {title}, {item ? "at" : `in ${formatDuration(step)} from`} {formatTime(from, step / 2)}
      </p>
      {!item && strip.kind && <p class="muted">Click for the longest, or zoom in</p>}
      {warning}
    </>
  );
  const left = Math.max(x, geometry.area.x);
  const box = { x: left, y: geometry.yOf(row) + strip.y, width: x + width - left };
  return { tip, box: { ...box, height: strip.height }, clickable: strip.kind !== undefined };
}
