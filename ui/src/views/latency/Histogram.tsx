import { across, drawXAxis, drawYAxis, plotArea, type Size, upward } from "../../chart/axes";
import { Chart } from "../../chart/Chart";
import type { Box } from "../../chart/painter";
import type { Point } from "../../chart/PointerLayer";
import { logScale } from "../../chart/scale";
import { counted, formatCompact, formatDuration, formatShare, formatTime } from "../../lib/format";
import { KINDS, type Latencies, selectBand, type Shown } from "./api";
import { bandBetween, drawMarks, lengthScale } from "./marks";

function layOut(data: Latencies, size: Size) {
  const area = plotArea(size, { left: 48, top: 26 });
  const x = lengthScale(data, across(area));
  // On a linear axis, the few long events that matter would have no height.
  const y = logScale([0.6, Math.max(...data.histogram, 8) * 1.3], upward(area));
  const bars = data.histogram.map((count, row) => {
    const [from, below] = [data.edges[row]!, data.edges[row + 1]!];
    const [left, top] = [Math.round(x(from)), Math.min(y(count), y(0.8))];
    const width = Math.max(Math.round(x(below)) - left, 1);
    const box: Box = { x: left, y: top, width, height: area.y + area.height - top };
    return { from, below, count, box };
  });
  return { area, x, y, bars: bars.filter(({ count }) => count > 0) };
}

export function Histogram({ shown, height }: { shown: Shown; height: number }) {
  const { data, kind } = shown;
  const find = ({ x }: Point, size: Size) =>
    layOut(data, size).bars.find(({ box }) => x >= box.x && x < box.x + box.width);
  return (
    <Chart
      title="Histogram"
      note={data.has_threads ? "Drag for a flame graph." : "Drag to list a band."}
      height={height}
      draw={(painter, size, palette) => {
        const { area, x, y, bars } = layOut(data, size);
        drawXAxis(painter, palette, area, x, formatTime);
        drawYAxis(painter, palette, area, y, formatCompact);
        for (const { box } of bars) {
          painter.rect(
            box.x,
            box.y,
            box.width - (box.width > 4 ? 1 : 0),
            box.height,
            palette.series[0]!,
          );
        }
        drawMarks(painter, palette, shown, area, x, "x");
      }}
      sheet={() => ({
        columns: ["from_ns", "below_ns", "count"],
        rows: data.histogram.map((count, row) => [data.edges[row], data.edges[row + 1], count]),
      })}
      hover={(at, size) => {
        const bar = find(at, size);
        if (!bar) return undefined;
        const tip = (
          <>
            <h3>{`${formatDuration(bar.from)} to ${formatDuration(bar.below)}`}</h3>
            <p>{`${counted(bar.count, KINDS[kind].noun)}, ${formatShare(bar.count, data.all.count)} of all`}</p>
          </>
        );
        return { box: bar.box, tip };
      }}
      onPick={(at, size) => {
        const bar = find(at, size);
        selectBand(bar && [bar.from, bar.below - 1]);
      }}
      onBrush={(box, size) =>
        selectBand(bandBetween(layOut(data, size).x, box.x, box.x + box.width))
      }
    />
  );
}
