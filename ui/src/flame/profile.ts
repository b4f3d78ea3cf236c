// Stacks in flat typed arrays, so that a pass over 200,000 of them takes milliseconds.
import { type State, STATES } from "../lib/states";

/** The answer of api/stacks, or of any route that returns stacks_json(). See docs/api.md. */
export interface Stacks {
  names: string[];
  kinds: number[];
  frames: number[];
  stacks: number[];
  rows: number[];
  changes?: number[];
}

export const Kind = { own: 0, runtime: 1, kernel: 2, glue: 3, marker: 4 } as const;

export interface Filter {
  hideKernel: boolean;
  showIdle: boolean;
  byThread: boolean;
  /** Empty means all. */
  states: readonly State[];
}

export interface Profile {
  names: readonly string[];
  kinds: readonly number[];
  /** These two are by frame, and index `names`. */
  nameOf: Int32Array;
  sourceOf: Int32Array;
  /** Row r's frames, root first, are frames[starts[r]] up to frames[starts[r + 1]]. */
  frames: Int32Array;
  starts: Int32Array;
  weights: number[];
  states: number[];
  /** In a comparison: before, after and variance for each row. */
  changes?: number[];
  total: number;
  /** The weight of the waits for work, shown or not. */
  idle: number;
}

/** Calls `visit` with each row's offset in `data.rows`, and its stack, which it must not keep. */
function forEachRow(data: Stacks, visit: (offset: number, stack: readonly number[]) => void): void {
  const { rows, stacks } = data;
  const stack: number[] = [];
  for (let offset = 0, decoded = 0, at = 0; offset < rows.length; offset += 5) {
    for (; decoded <= rows[offset]!; ++decoded) {
      stack.length = stacks[at++]!;
      for (let added = stacks[at++]!; added > 0; --added) stack.push(stacks[at++]!);
    }
    visit(offset, stack);
  }
}

export function profileOf(data: Stacks, filter: Filter): Profile {
  const names = [...data.names, "[kernel]"];
  const kinds = [...data.kinds, Kind.marker];
  // After the real frames comes one for each name, to stand for a thread or for the kernel.
  const real = data.frames.length / 2;
  const length = real + names.length;
  const nameOf = Int32Array.from({ length }, (_, frame) => data.frames[2 * frame] ?? frame - real);
  const sourceOf = Int32Array.from({ length }, (_, frame) => data.frames[2 * frame + 1] ?? 0);
  const hidden = nameOf.map((name) => Number(filter.hideKernel && kinds[name] === Kind.kernel));
  const wanted = STATES.map((state) => filter.states.length === 0 || filter.states.includes(state));

  let room = 0;
  forEachRow(data, (_, stack) => (room += stack.length + 1));
  const frames = new Int32Array(room);
  const starts = new Int32Array(data.rows.length / 5 + 1);
  const [weights, states, changes]: [number[], number[], number[]] = [[], [], []];
  let [end, total, idle] = [0, 0, 0];
  forEachRow(data, (offset, stack) => {
    const [thread, state, weight] = [1, 2, 4].map((field) => data.rows[offset + field]!);
    if (!wanted[state!]) return;
    if (data.rows[offset + 3]) {
      idle += weight!;
      if (!filter.showIdle) return;
    }
    if (filter.byThread && thread) frames[end++] = real + thread;
    const first = end;
    for (const frame of stack) if (!hidden[frame]) frames[end++] = frame;
    if (end === first) frames[end++] = length - 1;
    starts[weights.push(weight!)] = end;
    states.push(state!);
    total += weight!;
    if (data.changes) changes.push(...data.changes.slice((offset / 5) * 3, (offset / 5) * 3 + 3));
  });
  const rows = { frames, starts, weights, states, changes: data.changes && changes };
  return { names, kinds, nameOf, sourceOf, ...rows, total, idle };
}

/** For each name, 1 if the text occurs in it, whatever the case. */
export function namesMatching(profile: Profile, text: string): Uint8Array {
  const wanted = text.toLowerCase();
  return Uint8Array.from(profile.names, (name) => Number(name.toLowerCase().includes(wanted)));
}

export function rowMatches(profile: Profile, row: number, matches: Uint8Array): boolean {
  for (let at = profile.starts[row]!; at < profile.starts[row + 1]!; ++at) {
    if (matches[profile.nameOf[profile.frames[at]!]!]) return true;
  }
  return false;
}

/** Indexes of names with their weights, the heaviest first. */
export type Ranking = [name: number, weight: number][];

export function ranked(weights: Map<number, number>): Ranking {
  return [...weights].sort((a, b) => b[1] - a[1]);
}

export function addTo(weights: Map<number, number>, key: number, weight: number): void {
  weights.set(key, (weights.get(key) ?? 0) + weight);
}

/** A function over all its calls. A stack counts once, however often the function occurs in it. */
export function describeFunction(profile: Profile, name: number) {
  const { frames, nameOf, starts } = profile;
  const [callers, callees, lines] = [0, 0, 0].map(() => new Map<number, number>());
  const rows: number[] = [];
  let self = 0;
  profile.weights.forEach((weight, row) => {
    let [outermost, innermost] = [-1, -1];
    for (let at = starts[row]!; at < starts[row + 1]!; ++at) {
      if (nameOf[frames[at]!] !== name) continue;
      if (outermost < 0) outermost = at;
      innermost = at;
    }
    if (outermost < 0) return;
    rows.push(row);
    if (outermost > starts[row]!) addTo(callers!, nameOf[frames[outermost - 1]!]!, weight);
    if (innermost + 1 < starts[row + 1]!) addTo(callees!, nameOf[frames[innermost + 1]!]!, weight);
    else self += weight;
    const source = profile.sourceOf[frames[innermost]!]!;
    if (source) addTo(lines!, source, weight);
  });
  return {
    rows,
    self,
    callers: ranked(callers!),
    callees: ranked(callees!),
    lines: ranked(lines!),
  };
}
