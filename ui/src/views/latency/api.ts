// The answer of api/latency, and what the view's parts share.
import type { Span } from "../../chart/scale";
import { type TimelineTarget, timelineHref } from "../../recording/recording";
import { go } from "../../shell/location";

export const KINDS = {
  waits: { title: "Waits", noun: "wait", by: "State", target: "wait" },
  runqueue: { title: "Run queue", noun: "run-queue delay", by: "State", target: "span" },
  syscalls: { title: "System calls", noun: "system call", by: "Call", target: "syscall" },
  irqs: { title: "Interrupts", noun: "interrupt", by: "Handler", target: "irq" },
  block: { title: "Block requests", noun: "request", by: "Device", target: "block" },
  query: { title: "Your query", noun: "row", by: "Name", target: undefined },
} as const;

export type Kind = keyof typeof KINDS;

export const PERCENTILES = ["median", "p90", "p99", "p99.9"] as const;

export interface Summary {
  name: string;
  count: number;
  least: number;
  mean: number;
  most: number;
  percentiles: number[];
}

export interface Source {
  name: string;
  thread_id?: number;
  cpu?: number;
  device?: string;
  idle?: boolean;
}

export interface LatencyEvent {
  ts: number;
  dur: number;
  source: number;
}

export interface Outlier extends LatencyEvent {
  function: string;
  unfinished: boolean;
}

export interface Latencies {
  from: number;
  to: number;
  columns: number;
  estimated: boolean;
  caveat: string;
  has_threads: boolean;
  has_idle: boolean;
  all: Summary;
  names: Summary[];
  cells: [column: number, row: number, count: number, ts: number, dur: number, source: number][];
  edges: number[];
  histogram: number[];
  outliers: Outlier[];
  sources: Source[];
}

/** What the charts and tables are given. */
export interface Shown {
  kind: Kind;
  data: Latencies;
  /** The least and the most length of the chosen band. */
  band?: Span;
  /** The event's thread, CPU or device, in words. */
  placeOf: (event: LatencyEvent) => string;
}

export function eventHref({ kind, data }: Shown, { ts, dur, source }: LatencyEvent): string {
  const { thread_id: thread, cpu, device } = data.sources[source]!;
  const track: Partial<TimelineTarget> = device
    ? { device }
    : thread === undefined
      ? { cpu }
      : { thread };
  return timelineHref({ at: ts, dur, ...track, kind: KINDS[kind].target });
}

export const bandPatch = (band?: Span) => ({
  least: band && Math.max(Math.floor(band[0]), 0),
  most: band && Math.ceil(band[1]),
  // That of the flame graph, which belongs to the former band.
  zoom: undefined,
});

export const selectBand = (band?: Span): void => go(bandPatch(band));
