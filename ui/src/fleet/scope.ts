// The filters that all views share. The URL holds them under the API's own names.
import { createContext } from "preact";
import { type Answer, useApi } from "../api/useApi";
import { formatBytes, formatCount, formatDuration, formatTally } from "../lib/format";
import { type Patch, useParams } from "../shell/location";
import type { Labels } from "./answers";

export const SCOPE_KEYS = ["match", "since", "states", "min_wait", "event", "idle"];
export const ALL_TIME = "all";

export const LabelsContext = createContext<Labels | undefined>(undefined);

export function usePeriod() {
  const { since = "24h" } = useParams();
  return { chosen: since, since: since === ALL_TIME ? undefined : since };
}

/** Asks with the shared filters. No answer is kept, since uploads go on. */
export function useFleet<T>(route: string | undefined, own: Patch = {}): Answer<T> {
  const params = useParams();
  const shared = Object.fromEntries(SCOPE_KEYS.map((key) => [key, params[key]]));
  return useApi<T>(route, { ...shared, since: usePeriod().since, ...own }, { remember: false });
}

/** As an item of the parameter `match`. */
export const matchOf = (key: string, value: string, sign = "="): string =>
  `${key}${sign}${value}`.replaceAll("%", "%25").replaceAll(",", "%2C");

export const plainMatch = (item: string): string =>
  item.replaceAll("%2C", ",").replaceAll("%25", "%");

const SCALES: Record<string, number> = {
  nanoseconds: 1,
  microseconds: 1e3,
  milliseconds: 1e6,
  seconds: 1e9,
};

/** "41.7 h", "1,204 d". It agrees with format_amount() in src/render/fleet/text.cpp. */
export function formatLength(ns: number): string {
  const seconds = Math.abs(ns) / 1e9;
  if (seconds < 999.5) return formatDuration(ns);
  const [unit, length] =
    seconds < 7200 ? ["min", 60] : seconds < 360_000 ? ["h", 3600] : ["d", 86400];
  const count = ns / 1e9 / length;
  return `${formatCount(count, Math.abs(count) < 9.995 ? 2 : Math.abs(count) < 99.95 ? 1 : 0)} ${unit}`;
}

export function formatterOf(unit: string): (weight: number) => string {
  const scale = SCALES[unit];
  if (scale) return (weight) => formatLength(weight * scale);
  if (unit === "bytes") return formatBytes;
  return (weight) =>
    Math.abs(weight) < 100 ? String(Number(weight.toPrecision(3))) : formatTally(weight);
}

/** In local time: "2025-03-01 14:05:09". */
export const formatMoment = (ns: number): string => new Date(ns / 1e6).toLocaleString("sv");
