// Chooses the kind of chart and its columns.
import type { ComponentChildren } from "preact";
import { useApi } from "../../api/useApi";
import { Card } from "../../parts/Controls";
import { Failure, Loading } from "../../parts/Status";
import { go, type Patch, useParams } from "../../shell/location";
import type { Plot, Rows } from "./api";
import { BarChart, suitsBars } from "./BarChart";
import { PlotChart } from "./PlotChart";

const KINDS = ["bars", "line", "step", "cumulative", "scatter", "histogram", "heat-map"];

/** A choice that names a column does not outlast its query. */
export const NO_CHOICES = { x: undefined, y: undefined, series: undefined };

function Select({
  label,
  name,
  options,
}: {
  label: string;
  name: string;
  options: readonly string[];
}) {
  const value = useParams()[name] ?? "";
  return (
    <label class="toggle">
      <span class="muted">{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => go({ [name]: event.currentTarget.value })}
      >
        <option value="">automatic</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

interface ChartProps {
  result: Rows;
  /** Of the call that gave it. Without them, that is still on its way. */
  params?: Patch;
  tools: ComponentChildren;
}

export function ResultChart({ result, params, tools }: ChartProps) {
  const { kind, x, y, series, log } = useParams();
  const bars = kind === "bars" || (kind === undefined && suitsBars(result));
  const choices = { kind, x, y: kind === "histogram" ? undefined : y, series, log };
  const plot = useApi<Plot>(
    bars || !params ? undefined : "sql/plot",
    { ...params, ...choices },
    { remember: false },
  );
  const names = result.columns.map(({ name }) => name);
  const numbers = result.columns.filter(({ numeric }) => numeric).map(({ name }) => name);
  return (
    <>
      <div class="toolbar">
        <Select label="Kind" name="kind" options={KINDS} />
        {!bars && <Select label="x" name="x" options={numbers} />}
        {kind !== "histogram" && <Select label="y" name="y" options={numbers} />}
        {!bars && <Select label="Series" name="series" options={["none", ...names]} />}
        {!bars && <Select label="Logarithmic" name="log" options={["none", "x", "y", "xy"]} />}
      </div>
      {bars ? (
        <BarChart result={result} y={y} tools={tools} />
      ) : plot.data && !plot.loading && !plot.error ? (
        <PlotChart plot={plot.data} tools={tools} />
      ) : (
        <Card title="Chart" tools={tools}>
          {plot.error ? <Failure error={plot.error} /> : <Loading label="Drawing" />}
        </Card>
      )}
    </>
  );
}
