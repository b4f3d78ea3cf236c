// What a thread can be doing, in the order of src/model/state.h.

export const STATES = [
  "running",
  "runnable",
  "throttled",
  "sleeping",
  "blocked",
  "iowait",
  "stopped",
  "unknown",
] as const;

export type State = (typeof STATES)[number];
export type StateTimes = Partial<Record<State, number>>;

/** Those of src/render/flame.cpp: Paul Tol's "light" scheme. Labels on them are dark in any theme. */
export const STATE_COLOURS: Record<State, string> = {
  running: "#ee8866",
  runnable: "#eedd88",
  throttled: "#ffaabb",
  sleeping: "#99ddff",
  blocked: "#77aadd",
  iowait: "#44bb99",
  stopped: "#aaaa00",
  unknown: "#dddddd",
};

export const STATE_MEANINGS: Record<State, string> = {
  running: "On a CPU",
  runnable: "Ready to run, and waiting for a CPU",
  throttled: "Held back by a CPU limit",
  sleeping: "Waiting for a lock, a timer, input or another thread",
  blocked: "Waiting in the kernel, uninterruptibly",
  iowait: "Waiting for a disk",
  stopped: "Stopped by a signal or a debugger",
  unknown: "Not observed",
};

export const totalOf = (times: StateTimes): number =>
  STATES.reduce((sum, state) => sum + (times[state] ?? 0), 0);
