// A bar for each row, for a query that sums something up by name.
import type { ComponentChildren } from "preact";
import { Chart } from "../../chart/Chart";
import { textWidth } from "../../chart/painter";
import type { Draw } from "../../chart/save";
import { linearScale } from "../../chart/scale";
import { formatQuantity, type Rows, textOf } from "./api";
import { sheetOf } from "./ResultTable";

const MOST_BARS = 100;
const PITCH = 22;

export function suitsBars({ columns, rows }: Rows): boolean {
  const kinds = new Set(columns.map(({ numeric }) => numeric));
  return (
    kinds.size === 2 && rows.length <= MOST_BARS && columns.every(({ unit }) => unit !== "time")
  );
}

export function BarChart(props: { result: Rows; y?: string; tools: ComponentChildren }) {
  const { columns, rows, more } = props.result;
  const chosen = columns.findIndex(({ name }) => name === props.y);
  const index =
    chosen >= 0
      ? chosen
      : Math.max(
          columns.findLastIndex(({ numeric }) => numeric),
          0,
        );
  const { name, unit } = columns[index]!;
  const others = [...columns.keys()].filter((at) => at !== index);
  const texts = others.filter((at) => !columns[at]!.numeric);
  const naming = texts.length > 0 ? texts : others.slice(0, 1);
  const bars = rows.slice(0, MOST_BARS).map((row) => ({
    label: naming.map((at) => textOf(row[at] ?? null)).join(" · "),
    value: Number.isFinite(Number(row[index])) ? Number(row[index]) : 0,
  }));
  const draw: Draw = (painter, { width }, palette) => {
    const left = Math.min(Math.max(...bars.map(({ label }) => textWidth(label))) + 24, width * 0.4);
    const values = bars.map(({ value }) => value);
    const x = linearScale([Math.min(0, ...values), Math.max(0, ...values)], [left, width - 90]);
    for (const [at, { label, value }] of bars.entries()) {
      const [y, from, to] = [(at + 0.5) * PITCH + 4, x(Math.min(value, 0)), x(Math.max(value, 0))];
      painter.text(label, left - 10, y, palette.text, { align: "right", maxWidth: left - 20 });
      painter.rect(from, y - 8, Math.max(to - from, 1), 16, palette.series[0]!);
      painter.text(formatQuantity(value, unit), to + 6, y, palette.muted);
    }
  };
  return (
    <Chart
      title={`${name} by ${naming.map((at) => columns[at]!.name).join(", ") || "row"}`}
      note={(more || rows.length > MOST_BARS) && `The first ${MOST_BARS} rows.`}
      tools={props.tools}
      height={bars.length * PITCH + 14}
      draw={draw}
      sheet={() => sheetOf(props.result)}
      hover={({ y }) => ({ tip: bars[Math.floor((y - 4) / PITCH)]?.label })}
    />
  );
}
