// The answer of api/summary.
import type { State, StateTimes } from "../../lib/states";

export interface Finding {
  title: string;
  ns: number;
  summary: string;
  function: string | null;
}

export interface Evidence {
  command: string;
  of?: string;
  from?: number;
  to?: number;
  threads?: string;
  states?: string;
}

export interface Place {
  function: string;
  callee: string | null;
  source: string | null;
  state: State;
  /** `weight` takes its place for an event that is not in nanoseconds. */
  ns?: number;
  weight?: number;
  thread_names: string;
}

export interface Summary {
  report: {
    findings: Finding[];
    running: Place[];
    waiting?: Place[];
    states: StateTimes;
    truncated_ns?: number;
    total_ns?: number;
    idle?: { ns?: number; threads: number };
  };
  evidence: Evidence[];
}
