// Numbers as people read them. These agree with src/render/numbers.cpp and src/base/time.cpp.

const UNITS = [
  ["s", 1e9],
  ["ms", 1e6],
  ["µs", 1e3],
] as const;

const threeDigits = (value: number): string =>
  value.toFixed(Math.abs(value) < 9.995 ? 2 : Math.abs(value) < 99.95 ? 1 : 0);

/** "1,204", or with `decimals` "1,204.50". */
export function formatCount(value: number, decimals = 0): string {
  const [whole = "", rest] = value.toFixed(decimals).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (rest ? `.${rest}` : "");
}

/** "12.3 ms". */
export function formatDuration(ns: number): string {
  if (Math.abs(ns) >= 99_999.5e9) return `${formatCount(ns / 3600e9)} h`;
  if (Math.abs(ns) >= 999.5e9) return `${formatCount(ns / 1e9)} s`;
  for (const [unit, length] of UNITS) {
    if (Math.abs(ns / length) >= 0.9995) return `${threeDigits(ns / length)} ${unit}`;
  }
  return `${Math.round(ns)} ns`;
}

/** A moment, with digits enough to tell it from one `precision` nanoseconds away: "1.2345 s". */
export function formatTime(ns: number, precision = 1): string {
  const [unit, length] = UNITS.find(([, size]) => Math.max(Math.abs(ns), precision) >= size) ?? [
    "ns",
    1,
  ];
  const decimals = Math.ceil(Math.log10(length / Math.max(precision, 1)) - 1e-9);
  const text = (ns / length).toFixed(Math.max(decimals, 0));
  return ns === 0 ? "0" : `${text.includes(".") ? text.replace(/\.?0+$/, "") : text} ${unit}`;
}

/** Nanoseconds, from "50us" or "1.5 s"; undefined if it is no duration. A bare number is seconds. */
export function parseDuration(text: string): number | undefined {
  const lengths = {
    ns: 1,
    us: 1e3,
    µs: 1e3,
    μs: 1e3,
    ms: 1e6,
    s: 1e9,
    m: 6e10,
    min: 6e10,
    h: 36e11,
  };
  const match = /^(\d+\.?\d*|\.\d+)\s*(ns|us|µs|μs|ms|s|min|m|h)?$/.exec(text.trim());
  if (!match) return undefined;
  return Math.round(Number(match[1]) * lengths[(match[2] ?? "s") as keyof typeof lengths]);
}

/** "49.0%", and "0.19%" below 1%. */
export function formatShare(part: number, whole: number): string {
  const share = whole > 0 ? (100 * part) / whole : 0;
  if (share === 0) return "0%";
  if (share > 0 && share < 0.005) return "<0.01%";
  return `${share.toFixed(Math.abs(share) < 0.995 ? 2 : 1)}%`;
}

/** "4.10 kB". */
export function formatBytes(bytes: number): string {
  const units = ["kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.abs(bytes) / 0.9995) / 3), units.length);
  if (!(power > 0)) return `${Math.round(bytes)} B`;
  return `${threeDigits(bytes / 1000 ** power)} ${units[power - 1]}`;
}

/** Short enough for an axis: "0.25", "1,200", "35k", "1.2M". */
export function formatCompact(value: number): string {
  const size = Math.abs(value);
  const [suffix, length] =
    size >= 1e12 ? ["T", 1e12] : size >= 1e9 ? ["G", 1e9] : size >= 1e6 ? ["M", 1e6] : ["k", 1e3];
  if (size >= 1e4) return `${Number((value / length).toPrecision(4))}${suffix}`;
  return size >= 1e3 ? formatCount(value) : String(Number(value.toPrecision(4)));
}

/** "48,210", or from a million on "1.2M". */
export const formatTally = (count: number): string =>
  Math.abs(count) < 1e6 ? formatCount(count) : formatCompact(count);

/** "1 thread", "1,204 threads". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${Math.round(count) === 1 ? noun : plural}`;
}
