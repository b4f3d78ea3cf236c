// From values to pixels and back, with round values for ticks.

export type Span = readonly [number, number];

export interface Scale {
  (value: number): number;
  invert(pixel: number): number;
  /** Round values within the domain, about `spacing` pixels apart or more. */
  ticks(spacing: number): number[];
  domain: Span;
  range: Span;
}

export const clamp = (value: number, least: number, most: number): number =>
  Math.min(Math.max(value, least), most);

/** The least of 1, 2 and 5 times a power of ten that is `value` or more. */
export function roundUp(value: number): number {
  if (!(value > 0)) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value * (1 - 1e-9)) ?? 10);
}

/** No two ticks are closer than `leastStep`: pass 1 for counts and nanoseconds. */
export function linearScale(domain: Span, range: Span, leastStep = 0): Scale {
  const [from, to] = domain;
  const slope = (range[1] - range[0]) / (to - from || 1);
  return Object.assign((value: number) => range[0] + (value - from) * slope, {
    domain,
    range,
    invert: (pixel: number) => from + (pixel - range[0]) / slope,
    ticks(spacing: number) {
      const step = roundUp(Math.max(spacing / Math.abs(slope), leastStep));
      const first = Math.ceil(from / step - 1e-9);
      const length = clamp(Math.floor(to / step + 1e-9) - first + 1, 0, 1000);
      return Array.from({ length }, (_, index) => (first + index) * step + 0);
    },
  });
}

/** The domain must be positive. Values below it go to its start. */
export function logScale(domain: Span, range: Span): Scale {
  const powers = linearScale([Math.log10(domain[0]), Math.log10(domain[1])], range, 1);
  return Object.assign((value: number) => powers(Math.log10(Math.max(value, domain[0]))), {
    domain,
    range,
    invert: (pixel: number) => 10 ** powers.invert(pixel),
    ticks(spacing: number) {
      const decade = Math.abs(powers(1) - powers(0));
      if (decade * Math.log10(2) < spacing) return powers.ticks(spacing).map((n) => 10 ** n);
      const ticks = [];
      for (let tick = roundUp(domain[0]); tick <= domain[1]; tick = roundUp(tick * 1.5)) {
        ticks.push(tick);
      }
      return ticks.length > 1 ? ticks : linearScale(domain, range).ticks(spacing);
    },
  });
}
