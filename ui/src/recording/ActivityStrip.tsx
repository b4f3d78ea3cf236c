// The whole recording at a glance. Dragging over it selects a range.
import { useContext } from "preact/hooks";
import { useApi } from "../api/useApi";
import { across, drawXAxis, plotArea, type Size, upward } from "../chart/axes";
import { Chart } from "../chart/Chart";
import {
  boxOf,
  fillSteps,
  type Levels,
  levelsSheet,
  shade,
  timeAt,
  valueAt,
} from "../chart/levels";
import { type Box, faded, outline, type Painter } from "../chart/painter";
import type { Draw } from "../chart/save";
import { linearScale, type Span } from "../chart/scale";
import { formatCompact } from "../lib/format";
import { type State, STATE_COLOURS, STATES } from "../lib/states";
import { StateList } from "../parts/StateBar";
import { Failure } from "../parts/Status";
import type { Palette } from "../shell/theme";
import { SavedContext, selectRangeOf, useRecording, useSelection, useWeights } from "./recording";

const MARGINS = { left: 104, top: 2 };

/** Stacks the states on a scale of their own. */
function drawLane(
  painter: Painter,
  palette: Palette,
  area: Box,
  { series }: Levels,
  label: string,
  states: readonly State[],
): void {
  let sums: number[] = [];
  const layers = states.flatMap((state) => {
    if (!series[state]) return [];
    sums = series[state].map((value, step) => value + (sums[step] ?? 0));
    return { state, sums };
  });
  const most = Math.max(Math.ceil(Math.max(...sums) * 0.99), 1);
  const y = linearScale([0, most], upward(area));
  painter.clip(area, () => {
    for (const layer of layers.reverse()) {
      fillSteps(painter, layer.sums, area, y, STATE_COLOURS[layer.state]);
    }
  });
  painter.text(label, 12, area.y + area.height / 2, palette.muted, { size: 11 });
  painter.text(formatCompact(most), area.x - 6, area.y + 6, palette.muted, {
    size: 10,
    align: "right",
  });
}

function drawLanes(painter: Painter, palette: Palette, area: Box, levels: Levels): void {
  // On one scale, a pool of idle threads would flatten everything else.
  const awake = STATES.filter((state) => state !== "sleeping");
  const hasAwake = awake.some((state) => levels.series[state]);
  const lower = !levels.series.sleeping
    ? 0
    : hasAwake
      ? Math.round(area.height * 0.3)
      : area.height;
  const upper = { ...area, height: area.height - (lower && lower + 3) };
  if (hasAwake) drawLane(painter, palette, upper, levels, "active", awake);
  const below = { ...area, y: area.y + area.height - lower, height: lower };
  if (lower) drawLane(painter, palette, below, levels, "sleeping", ["sleeping"]);
}

/** An imported event, on a scale that its peak fills. */
function drawRate(
  painter: Painter,
  palette: Palette,
  area: Box,
  rates: number[],
  name: string,
): void {
  const y = linearScale([0, Math.max(0, ...rates) || 1], upward(area));
  fillSteps(painter, rates, area, y, STATE_COLOURS.running);
  painter.text(name, 12, area.y + area.height / 2, palette.muted, {
    size: 11,
    maxWidth: area.x - 16,
  });
}

function sumOf({ series }: Levels): number[] {
  return Object.values(series).reduce<number[]>(
    (sums, values = []) => values.map((value, step) => value + (sums[step] ?? 0)),
    [],
  );
}

/** `before` is a second range to mark, in a comparison. */
export function ActivityStrip({ height, before }: { height: number; before?: Span }) {
  const { duration } = useRecording();
  const { from, to, hasRange, params } = useSelection();
  const saved = useContext(SavedContext);
  const answer = useApi<Levels>("activity", { ...params, from: undefined, to: undefined });
  const weights = useWeights();
  if (duration === 0) return null;
  if (answer.error) return <Failure error={answer.error} retry={answer.retry} />;
  const levels = answer.data ?? { from: 0, to: duration, series: {} };
  const timeScale = (size: Size) =>
    linearScale([levels.from, levels.to], across(plotArea(size, MARGINS)), 1);

  const draw: Draw = (painter, size, palette) => {
    const [area, x] = [plotArea(size, MARGINS), timeScale(size)];
    const box = (from: number, to: number) => boxOf({ ts: from, dur: to - from }, area, x);
    const mark = (range: Box, label: string, dash?: number[]) => {
      outline(painter, range, palette.accent, { width: 1.5, dash });
      if (!before) return;
      shade(painter, { x: range.x + 2, y: range.y + 2, width: 48, height: 15 }, palette.accent);
      painter.text(label, range.x + 26, range.y + 10, palette.surface, {
        size: 11,
        align: "center",
      });
    };
    drawXAxis(painter, palette, area, x);
    if (weights.isWall) drawLanes(painter, palette, area, levels);
    else drawRate(painter, palette, area, sumOf(levels), weights.name);
    if (hasRange && !before) {
      shade(painter, box(levels.from, from), faded(palette.surface, 0.65));
      shade(painter, box(to, levels.to), faded(palette.surface, 0.65));
    }
    if (before) mark(box(...before), "before", [4, 3]);
    if (hasRange) mark(box(from, to), "after");
  };
  const hint = saved ? "" : ` Drag to select ${before ? "the range after" : "a range"}.`;
  return (
    <Chart
      title="Activity"
      note={
        answer.loading
          ? "Loading…"
          : `${weights.isWall ? "Threads in each state" : "Weight over time"}.${hint}`
      }
      height={height}
      draw={draw}
      sheet={() => levelsSheet(levels)}
      onBrush={saved ? undefined : (box, size) => selectRangeOf(box, timeScale(size))}
      hover={({ x }, size) => {
        const area = plotArea(size, MARGINS);
        const at = (state: State) => valueAt(levels.series[state] ?? [], area, x);
        const states = Object.fromEntries(
          STATES.map((state) => [state, at(state) < 0.005 ? 0 : at(state)]),
        );
        const tip = !weights.isWall ? (
          `${weights.format(valueAt(sumOf(levels), area, x) * 1e9)} a second at ${timeAt(timeScale(size), x)}`
        ) : (
          <>
            <b>Threads at {timeAt(timeScale(size), x)}</b>
            <StateList states={states} format={(mean) => mean.toFixed(2)} />
          </>
        );
        return x < area.x ? undefined : { tip };
      }}
    />
  );
}
