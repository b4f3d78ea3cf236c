// What the routes under api/timeline answer. docs/api.md describes them.
import type { State } from "../../lib/states";

export interface ThreadTrack {
  thread_id: number;
  pid: number;
  tid: number;
  name: string;
}

export interface Tracks {
  duration: number;
  traced: boolean;
  calls: boolean;
  irqs: boolean;
  hits: boolean;
  cpus: number;
  devices: { name: string; blind_because: string }[];
  threads: ThreadTrack[];
}

export type Item = readonly [ts: number, dur: number, shade: number, what?: string | number];
export type Gap = readonly [ts: number, dur: number, cpu: number];

export interface Grid {
  start: number;
  step: number;
  columns: number;
}

export interface Lane {
  shades?: string[];
  events?: Item[];
  outliers?: Item[];
  shares?: string[];
  counts?: number[];
  mean?: number[];
  low?: number[];
  high?: number[];
}

export interface Lanes extends Grid {
  gaps: Gap[];
  lanes: Record<string, Lane | undefined>;
}

export type Kind = "span" | "wait" | "syscall" | "irq" | "block" | "sample" | "hit" | "moment";

/** Which track something is on. */
export interface Place {
  thread?: number;
  cpu?: number;
  device?: string;
}

export interface TimelineEvent extends Place {
  kind: Kind;
  lane: string;
  at: number;
  dur: number;
  shade?: string;
  name?: string;
  bytes?: number;
  on_cpu?: number;
}

export interface Frame {
  name: string;
  source: string;
  kind: "own" | "runtime" | "kernel" | "glue" | "marker";
}

export interface Found {
  event: TimelineEvent;
  cursor: number;
  thread?: number;
  call?: {
    name: string;
    ts: number;
    dur: number;
    ret: number | null;
    error?: string;
    off_cpu_ns: number;
    clipped: boolean;
    args: string[];
  };
  wait?: {
    ts: number;
    dur: number;
    state: State;
    runqueue_ns: number;
    syscall: string;
    lock: string;
    count: number | null;
    ended: boolean;
  };
  waker?: { kind: string; ts: number; thread?: number; cpu?: number };
  stack_of: string;
  stack: Frame[];
  waker_stack: Frame[];
  queue_ns?: number;
  fields?: string;
  sample?: { event: string; weight: number };
}

export type Segment = readonly [
  ts: number,
  dur: number,
  thread: number,
  state: State,
  cause: string,
];

export interface Link {
  thread?: number;
  /** Whether it stands for more threads of one pool. */
  several?: boolean;
  name?: string;
  after_others: boolean;
  lock: string;
  functions: string[];
}

export interface Story {
  ns: number;
  cause: string;
  reason: string;
  links: Link[];
  details: (Link & { ns: number; holder: string })[];
}

export interface Course {
  total_ns: number;
  resolved_ns: number;
  coarse: boolean;
  segments: Segment[];
  stories: Story[];
}

export const familyOf = (lane: string): string => lane.slice(0, lane.indexOf(":"));

/** The share of a column's time that a shade has. */
export const shareAt = (digits: string, column: number): number =>
  parseInt(digits[column] ?? "0", 36) / 35;
