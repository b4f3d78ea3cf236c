// A curve over time, with the periods marked in which something stood idle.
import type { ComponentChildren } from "preact";
import { across, drawXAxis, drawYAxis, plotArea, type Size, upward } from "../../chart/axes";
import { Chart } from "../../chart/Chart";
import {
  boxOf,
  drawCurve,
  gapColour,
  type Levels,
  levelsSheet,
  type Period,
  shade,
  timeAt,
  valueAt,
} from "../../chart/levels";
import type { Point } from "../../chart/PointerLayer";
import { linearScale } from "../../chart/scale";
import { formatDuration } from "../../lib/format";
import { selectRangeOf } from "../../recording/recording";

interface CurveProps {
  title: string;
  note?: ComponentChildren;
  height: number;
  /** With one series, whose name heads its column in a saved table. */
  levels: Levels;
  format: (value: number) => string;
  /** The top of the axis, if the curve does not decide it. */
  most?: number;
  /** The least distance between the axis's ticks. */
  leastStep?: number;
  /** Longest first. */
  periods: readonly Period[];
  chosen: readonly Period[];
  onChoose: (period: Period) => void;
}

// The many that are thinner than a line would only tint the whole picture.
const ALWAYS_MARKED = 25;
const LEAST_SHARE = 1 / 500;

export function CurveChart(props: CurveProps) {
  const { levels, format, chosen } = props;
  const values = Object.values(levels.series)[0] ?? [];
  const periods = props.periods.filter(
    ({ dur }, rank) => rank < ALWAYS_MARKED || dur >= (levels.to - levels.from) * LEAST_SHARE,
  );
  const layOut = (size: Size) => {
    const area = plotArea(size, { left: 84 });
    const top = props.most ?? (Math.max(0, ...values) * 1.05 || 1);
    const x = linearScale([levels.from, levels.to], across(area), 1);
    return { area, x, y: linearScale([0, top], upward(area), props.leastStep) };
  };
  const periodAt = (at: Point, size: Size) => {
    const { area, x } = layOut(size);
    return periods.find((period) => {
      const box = boxOf(period, area, x);
      return at.x >= box.x && at.x <= box.x + box.width;
    });
  };
  return (
    <Chart
      title={props.title}
      note={props.note}
      height={props.height}
      draw={(painter, size, palette) => {
        const { area, x, y } = layOut(size);
        const starts = new Set(chosen.map(({ ts }) => ts));
        drawXAxis(painter, palette, area, x);
        drawYAxis(painter, palette, area, y, format);
        for (const period of periods) {
          shade(painter, boxOf(period, area, x), gapColour(palette, starts.has(period.ts)));
        }
        drawCurve(painter, values, area, y, palette.series[0]!);
      }}
      sheet={() => levelsSheet(levels)}
      hover={(at, size) => {
        const { area, x } = layOut(size);
        if (at.x < area.x) return undefined;
        const period = periodAt(at, size);
        const tip = (
          <>
            <b>{format(valueAt(values, area, at.x))}</b> at {timeAt(x, at.x)}
            {period && (
              <p class="muted">Idle for {formatDuration(period.dur)}. A click says why.</p>
            )}
          </>
        );
        return { tip, box: period && boxOf(period, area, x), clickable: period !== undefined };
      }}
      onPick={(at, size) => {
        const period = periodAt(at, size);
        if (period) props.onChoose(period);
      }}
      onBrush={(box, size) => selectRangeOf(box, layOut(size).x)}
    />
  );
}
