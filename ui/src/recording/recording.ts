// The open recording, and the selection that all its views share.
import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { Box } from "../chart/painter";
import { clamp, type Scale } from "../chart/scale";
import { formatBytes, formatDuration, formatTally } from "../lib/format";
import { type State, STATES, type StateTimes } from "../lib/states";
import { go, href, numberParam, type Patch, useParams } from "../shell/location";

/** The answer of api/recording. */
export interface Recording {
  path: string;
  duration: number;
  threads: number;
  processes: number;
  trace: boolean;
  wakers: boolean;
  trace_command: string;
  meta: Record<string, string | undefined>;
  losses: { cause: string; count: number; remedy: string }[];
  event: string;
  events: { name: string; kind: "time" | "bytes" | "count"; scale: number }[];
  baseline?: Recording;
}

/** A row of api/threads. */
export interface Thread {
  thread_id: number;
  pid: number;
  tid: number;
  name: string;
  states: StateTimes;
}

export const RecordingContext = createContext<Recording | undefined>(undefined);

/** Whether this is a saved report, in which there is no server to select anything. */
export const SavedContext = createContext(false);

export function useRecording(): Recording {
  const recording = useContext(RecordingContext);
  if (!recording) throw new Error("There is no recording outside RecordingApp");
  return recording;
}

/** These have the same names in the page's address and in the API. */
export const SELECTION_KEYS = ["from", "to", "threads", "states", "event"] as const;

export interface Selection {
  /** Without a range, those of the whole recording. */
  from: number;
  to: number;
  hasRange: boolean;
  /** Empty means all, here and in `states`. */
  threads: readonly number[];
  states: readonly State[];
  /** To pass to a route. */
  params: Patch;
}

export function useSelection(): Selection {
  const { duration } = useRecording();
  const { from, to, threads, states, event } = useParams();
  return useMemo(
    () => ({
      from: numberParam(from) ?? 0,
      to: numberParam(to) ?? duration,
      hasRange: from !== undefined || to !== undefined,
      threads: threads?.split(",").map(Number) ?? [],
      states: STATES.filter((state) => states?.split(",").includes(state)),
      params: { from, to, threads, states, event },
    }),
    [from, to, threads, states, event, duration],
  );
}

/** What the samples measure: wall time, or the chosen event of an imported profile. */
export function useWeights() {
  const recording = useRecording();
  const name = useParams().event ?? recording.event;
  const { kind = "count", scale = 1 } = recording.events.find((each) => each.name === name) ?? {};
  const formats = { time: formatDuration, bytes: formatBytes, count: formatTally };
  return {
    name,
    isWall: name === "wall",
    format: (weight: number) => formats[kind](weight * scale),
  };
}

export function clearSelection(): void {
  go({ from: undefined, to: undefined, threads: undefined, states: undefined });
}

export function selectRange(from: number, to: number): void {
  go({ from: Math.round(from), to: Math.max(Math.round(to), Math.round(from) + 1) });
}

/** Selects the time that a drag covered. */
export function selectRangeOf(box: Box, time: Scale): void {
  const at = (pixel: number) => clamp(time.invert(pixel), ...time.domain);
  if (at(box.x) < at(box.x + box.width)) selectRange(at(box.x), at(box.x + box.width));
}

export type TimelineTarget = {
  at: number;
  dur?: number;
  kind?: "wait" | "syscall" | "irq" | "block" | "span";
  thread?: number;
  cpu?: number;
  device?: string;
};

/** The address of the timeline at an event. */
export const timelineHref = (target: TimelineTarget): string => href("timeline", target);
