// A chart of all of a query's rows, which the server has reduced.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Size } from "../../chart/axes";
import { Chart } from "../../chart/Chart";
import { boxAround, nearest } from "../../chart/nearest";
import type { Point } from "../../chart/PointerLayer";
import type { Span } from "../../chart/scale";
import { counted, formatCount } from "../../lib/format";
import { selectRange, timelineHref } from "../../recording/recording";
import { follow } from "../../shell/location";
import { formatQuantity, type Plot } from "./api";
import { cellsOf, drawPlot, layOut, type PlacedPanel, sheetOfPlot } from "./plot";

interface Mark {
  placed: PlacedPanel;
  point: Span;
  label: string;
}

function marksOf(placed: PlacedPanel): Mark[] {
  const cells = [...cellsOf(placed.panel)].map(({ xs, ys, count }): Mark => {
    const point = [(xs[0] + xs[1]) / 2, (ys[0] + ys[1]) / 2] as const;
    return { placed, point, label: `${formatCount(count)} in this cell` };
  });
  return cells.concat(
    placed.panel.series.flatMap(({ name, points }) =>
      points.map((point) => ({ placed, point, label: name })),
    ),
  );
}

export function PlotChart({ plot, tools }: { plot: Plot; tools: ComponentChildren }) {
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  const panels = useMemo(() => layOut(plot, size), [plot, size]);
  const marks = useMemo(() => panels.flatMap(marksOf), [panels]);
  const placeOf = ({ placed, point }: Mark): Point => ({
    x: placed.x(point[0]),
    y: placed.y(point[1]),
  });
  const overTime = plot.x.unit === "time";
  const x = panels[0]?.x;
  const note = [
    `${counted(plot.rows, "row")}${plot.panels.some(({ reduced }) => reduced) ? ", reduced with every peak kept" : ""}.`,
    plot.unweighted && "Short waits are sampled: select count too.",
    overTime && "Drag to select a time.",
  ];
  return (
    <Chart
      title={plot.title}
      note={note.filter(Boolean).join(" ")}
      tools={tools}
      onResize={setSize}
      draw={(painter, room, palette) => drawPlot(painter, room, palette, plot)}
      sheet={() => sheetOfPlot(plot)}
      hover={(at) => {
        const mark = nearest(marks, placeOf, at);
        if (!mark) return undefined;
        const { y } = mark.placed.panel;
        const tip = (
          <>
            {mark.label && <h3>{mark.label}</h3>}
            <p>{`${plot.x.label}: ${formatQuantity(mark.point[0], plot.x.unit)}`}</p>
            <p>{`${y.label}: ${formatQuantity(mark.point[1], y.unit)}`}</p>
          </>
        );
        return { tip, box: boxAround(placeOf(mark)), clickable: overTime };
      }}
      onPick={(at) => {
        const mark = overTime && nearest(marks, placeOf, at);
        if (mark) follow(timelineHref({ at: Math.round(mark.point[0]) }));
      }}
      onBrush={
        overTime && x
          ? (box) => selectRange(Math.max(x.invert(box.x), 0), x.invert(box.x + box.width))
          : undefined
      }
    />
  );
}
