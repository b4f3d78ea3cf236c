// The answers of api/sql, api/sql/plot and api/sql/schema.
import { formatBytes, formatCompact, formatDuration, formatTime } from "../../lib/format";

export type Unit =
  | "none"
  | "time"
  | "duration"
  | "bytes"
  | "byte-rate"
  | "rate"
  | "count"
  | "percent";

export type Value = string | number | boolean | null | Value[];

export interface ResultColumn {
  name: string;
  type: string;
  numeric: boolean;
  unit: Unit;
}

export interface Rows {
  columns: ResultColumn[];
  rows: Value[][];
  more: boolean;
  ns: number;
  lack?: string;
  remedy?: string;
}

export interface Axis {
  label: string;
  unit: Unit;
  log: boolean;
}

export interface Panel {
  kind: "line" | "step" | "cumulative" | "scatter" | "histogram" | "heat-map";
  reduced: boolean;
  y: Axis;
  series: { name: string; points: [number, number][] }[];
  grid?: { x_edges: number[]; y_edges: number[]; values: number[] };
}

export interface Plot {
  title: string;
  rows: number;
  unweighted: boolean;
  x: Axis;
  panels: Panel[];
}

export interface Relation {
  name: string;
  comment: string;
  columns: { name: string; type: string; comment: string }[];
}

export function textOf(value: Value): string {
  return Array.isArray(value) ? `[${value.map(textOf).join(", ")}]` : String(value ?? "NULL");
}

/** With digits enough to tell it from a value `step` away, where the unit allows. */
export function formatQuantity(value: number, unit: Unit, step?: number): string {
  if (unit === "time" || (unit === "duration" && step)) return formatTime(value, step);
  if (unit === "duration") return formatDuration(value);
  if (unit === "bytes") return formatBytes(value);
  if (unit === "byte-rate") return `${formatBytes(value)}/s`;
  const close = step !== undefined && step < Math.abs(value) / 1000;
  const number = close ? String(Number(value.toPrecision(12))) : formatCompact(value);
  return number + (unit === "rate" ? "/s" : unit === "percent" ? "%" : "");
}
