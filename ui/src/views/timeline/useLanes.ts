// Keeps the lanes that are in sight up to date.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { call } from "../../api/client";
import { type Answer, useApi } from "../../api/useApi";
import type { Span } from "../../chart/scale";
import type { Lanes, Tracks } from "./answers";
import type { Row } from "./rows";

const COLUMN_PIXELS = 2;
const OVERVIEW_COLUMNS = 400;
const OVERVIEW_THREADS = 100;
const MACHINE_LANES = /\b(busy|depth|requests|throughput):\d+,/g;

export const lanesOf = (rows: readonly Row[]): string =>
  rows.flatMap((row) => row.strips.map((strip) => strip.lane)).join();

/**
 * A margin gives a pan something to show at once. Columns begin at multiples of their length, so
 * the picture does not shimmer as it moves.
 */
function gridFor([start, end]: Span, width: number) {
  const step = Math.ceil((end - start) / Math.min(width / COLUMN_PIXELS, 4096));
  const margin = Math.ceil((end - start) / step / 6);
  const first = Math.floor(start / step) - margin;
  const columns = Math.ceil((end - start) / step) + 2 * margin;
  return { start: first * step, end: (first + columns) * step, columns };
}

/**
 * One call is under way at a time, and then the latest wish is sent. Cancelling instead would
 * starve the picture for as long as a key is held.
 */
export function useLanes(rows: readonly Row[], view: Span, width: number): Answer<Lanes> {
  const [settled, setSettled] = useState<{ wish?: string; data?: Lanes; error?: unknown }>({});
  // The machine's curves take as long to read as all the rest, which need not wait for them.
  const lanes = lanesOf(rows).replace(settled.data ? "" : MACHINE_LANES, "");
  const wish = width > 1 ? JSON.stringify({ lanes, ...gridFor(view, width) }) : "";
  const asking = useRef(false);
  useLayoutEffect(() => {
    if (!wish || asking.current || settled.wish === wish) return;
    asking.current = true;
    const settle = (outcome: typeof settled) => {
      asking.current = false;
      setSettled({ wish, ...outcome });
    };
    call<Lanes>("timeline/lanes", JSON.parse(wish) as Record<string, string | number>).then(
      (data) => settle({ data }),
      (error: unknown) => settle({ data: settled.data, error }),
    );
  }, [wish, settled]);

  // Not earlier, or it would compete with the first view.
  const shown = settled.data !== undefined && settled.wish === wish;
  const begun = useRef(false);
  useEffect(() => {
    if (!shown || begun.current) return;
    begun.current = true;
    call("timeline/read_ahead").catch(() => undefined);
  }, [shown]);
  const retry = () => setSettled({ data: settled.data });
  return { data: settled.data, error: settled.error, loading: settled.wish !== wish, retry };
}

/** The busy CPUs of a trace, or else the samples of the most active threads. */
export function useOverview(tracks: Tracks, wanted: boolean): number[] {
  const sampled = tracks.threads.slice(0, OVERVIEW_THREADS).map((t) => `samples:${t.thread_id}`);
  const lanes = tracks.traced ? "busy:0" : sampled.join();
  const { data } = useApi<Lanes>(wanted ? "timeline/lanes" : undefined, {
    lanes,
    columns: OVERVIEW_COLUMNS,
  });
  return useMemo(() => {
    const sums = new Array<number>(OVERVIEW_COLUMNS).fill(0);
    const add = (column: number, value: number) => (sums[column] = (sums[column] ?? 0) + value);
    for (const lane of Object.values(data?.lanes ?? {})) {
      (lane?.mean ?? lane?.counts)?.forEach((value, column) => add(column, value));
      for (const [ts] of lane?.events ?? [])
        add(Math.max(Math.floor(ts / (data?.step ?? 1)), 0), 1);
    }
    const most = Math.max(...sums);
    return sums.map((sum) => (most > 0 ? sum / most : 0));
  }, [data]);
}
