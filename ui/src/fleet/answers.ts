// What the server answers. See docs/fleet-api.md.
import type { State } from "../lib/states";

export interface Subject {
  hosts: number;
  observed_ns: number;
  from: number | null;
  to: number | null;
  event: string;
  unit: string;
  events: string[];
  losses: { cause: string; count: number }[];
}

export interface Stack {
  stack: string;
  state: State;
  /** Root first. */
  frames: string[];
  /** Innermost first. */
  summary: string[];
}

export interface Wait extends Stack {
  id: string;
  host: string;
  labels: Record<string, string>;
  ts: number;
  dur: number;
  ended: boolean;
  pid: number;
  tid: number;
  thread: string;
  syscall: string;
  has_flight: boolean;
  waker: { kind: string; tid?: number; thread?: string; frames?: string[] } | null;
}

export interface Cost {
  total: number;
  hosts: number;
  count: number | null;
  p99_ns: number | null;
  max_ns: number | null;
}

export type TopStack = Stack & Cost & { histogram: [number, number][]; groups?: Group[] };
export type Group = Cost & { value: string };

export interface Top extends Subject {
  total: number;
  idle: number;
  stack_count: number;
  stacks: TopStack[];
}

export interface Summed extends Subject {
  names: string[];
  stacks: { group: string; state: State; for_work: boolean; total: number; frames: number[] }[];
}

export interface Change {
  before: number;
  after: number;
  effect: number;
  noise: number | null;
  within_noise: boolean | null;
}

export interface Diff {
  before: Subject & { title: string };
  after: Subject & { title: string };
  overall: Change;
  findings: number;
  stacks: (Stack & Change & { hosts_before: number; hosts_after: number })[];
}

export type Outlier = Stack & { waits: Wait[] };

export interface Outliers extends Subject {
  rare: (Outlier & { max_ns: number; like_longest: number; hosts: number })[];
  new_since: number;
  new: (Outlier & { first_seen: number; hosts: number; total: number })[];
  odd_hosts: (Outlier & { host: string; rate: number; usual: number; peers: number })[];
}

export interface Labels extends Subject {
  labels: { key: string; count: number; values: string[] }[];
}
