// The stretch of time that is in sight. Its edges are whole nanoseconds.
import { clamp, type Span } from "../../chart/scale";

const NARROWEST = 100;

/** Moves it into the recording, and keeps its length if it can. */
export function bounded([start, end]: Span, duration: number): Span {
  const length = Math.round(clamp(end - start, NARROWEST, Math.max(duration, NARROWEST)));
  const first = Math.round(clamp((start + end - length) / 2, 0, Math.max(duration - length, 0)));
  return [first, first + length];
}

/** `pivot` keeps its place on the screen. */
export function zoomed([start, end]: Span, factor: number, pivot: number): Span {
  const by = Math.max(factor, NARROWEST / (end - start));
  return [pivot - (pivot - start) * by, pivot + (end - pivot) * by];
}

export const shifted = ([start, end]: Span, by: number): Span => [start + by, end + by];

/** An event with some of its surroundings. */
export function framing(at: number, dur: number, duration: number): Span {
  const margin = dur > 0 ? Math.max(dur * 0.6, 500) : Math.min(duration / 20, 5e6);
  return [at - margin, at + dur + margin];
}

/** The same stretch if it shows `ts`, or else one that has it in the middle. */
export function showing(view: Span, ts: number): Span {
  const [start, end] = view;
  const margin = (end - start) / 50;
  return ts >= start + margin && ts <= end - margin ? view : shifted(view, ts - (start + end) / 2);
}
