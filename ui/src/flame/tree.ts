// A call tree that grows only where it is looked at: a node is the rows that pass through it.
import { STATES, type StateTimes } from "../lib/states";
import { addTo, Kind, type Profile, ranked, rowMatches } from "./profile";

export interface Shape {
  inverted: boolean;
  /** An index of `names`. Only stacks with that function remain, and they start at it. */
  focus?: number;
  /** Only stacks with one of these names remain. */
  only?: Uint8Array;
}

/** Row r's frames are frames[first[r] + step * i], for i below length[r]. */
interface Walks {
  profile: Profile;
  first: Int32Array;
  length: Int32Array;
  step: number;
}

export interface Sums {
  total: number;
  states: StateTimes;
  change?: { before: number; after: number; withinNoise: boolean };
}

export function sumsOf(profile: Profile, rows: Iterable<number>): Sums {
  const { changes, weights } = profile;
  const byState = STATES.map(() => 0);
  let [total, before, after, variance] = [0, 0, 0, 0];
  for (const row of rows) {
    byState[profile.states[row]!]! += weights[row]!;
    total += weights[row]!;
    if (!changes) continue;
    before += changes[3 * row]!;
    after += changes[3 * row + 1]!;
    variance += changes[3 * row + 2]!;
  }
  const states: StateTimes = {};
  STATES.forEach((state, index) => byState[index] && (states[state] = byState[index]));
  // As Change::within_noise() in src/analysis/diff.cpp.
  const withinNoise = Math.abs(after - before) <= Math.max(3 * Math.sqrt(variance), 0.5);
  return { total, states, change: changes && { before, after, withinNoise } };
}

export class CallNode {
  readonly depth: number;
  private grown?: CallNode[];
  private summed?: Sums;

  constructor(
    private readonly walks: Walks,
    readonly parent: CallNode | undefined,
    /** An index of `names`; -1 for the root. */
    readonly name: number,
    readonly rows: readonly number[],
    readonly total: number,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get text(): string {
    return this.walks.profile.names[this.name] ?? "all";
  }

  get kind(): number {
    return this.walks.profile.kinds[this.name] ?? Kind.marker;
  }

  get sums(): Sums {
    return (this.summed ??= sumsOf(this.walks.profile, this.rows));
  }

  /** The heaviest first. */
  get children(): CallNode[] {
    if (this.grown) return this.grown;
    const { profile, length } = this.walks;
    const groups = new Map<number, number[]>();
    let [name, group]: [number, number[]] = [-1, []];
    for (const row of this.rows) {
      if (length[row]! <= this.depth) continue;
      const next = profile.nameOf[this.frameOf(row, this.depth)]!;
      if (next !== name) groups.set((name = next), (group = groups.get(next) ?? []));
      group.push(row);
    }
    this.grown = Array.from(groups, ([name, rows]) => {
      // A chain of only children then costs one list of rows, however deep it is.
      if (rows.length === this.rows.length) {
        const child = new CallNode(this.walks, this, name, this.rows, this.total);
        child.summed = this.sums;
        return child;
      }
      return new CallNode(this.walks, this, name, rows, weightOf(profile, rows));
    });
    return this.grown.sort((a, b) => b.total - a.total);
  }

  /** The weight of the stacks in which this is the innermost function. */
  get self(): number {
    const { profile, first, length, step } = this.walks;
    const isLeaf = (row: number) =>
      step > 0
        ? length[row] === this.depth
        : this.depth === 1 && first[row] === profile.starts[row + 1]! - 1;
    return weightOf(profile, this.rows.filter(isLeaf));
  }

  /** The line of this function with the most weight, or "". */
  get source(): string {
    const { profile } = this.walks;
    const lines = new Map<number, number>();
    for (const row of this.parent ? this.rows : []) {
      addTo(lines, profile.sourceOf[this.frameOf(row, this.depth - 1)]!, profile.weights[row]!);
    }
    return profile.names[ranked(lines)[0]?.[0] ?? 0] ?? "";
  }

  /** From the root down to this node. */
  get lineage(): CallNode[] {
    const nodes: CallNode[] = [this];
    for (let node = this.parent; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  /** The names of a row's whole stack, in the tree's order. */
  namesOf(row: number): string[] {
    const { names, nameOf } = this.walks.profile;
    const length = this.walks.length[row]!;
    return Array.from({ length }, (_, index) => names[nameOf[this.frameOf(row, index)]!]!);
  }

  private frameOf(row: number, index: number): number {
    return this.walks.profile.frames[this.walks.first[row]! + this.walks.step * index]!;
  }
}

export const weightOf = (profile: Profile, rows: readonly number[]): number =>
  rows.reduce((sum, row) => sum + profile.weights[row]!, 0);

export function treeOf(profile: Profile, { inverted, focus, only }: Shape): CallNode {
  const count = profile.weights.length;
  const step = inverted ? -1 : 1;
  const walks = { profile, step, first: new Int32Array(count), length: new Int32Array(count) };
  const rows = [];
  for (let row = 0; row < count; ++row) {
    if (only && !rowMatches(profile, row, only)) continue;
    let length = profile.starts[row + 1]! - profile.starts[row]!;
    let at = inverted ? profile.starts[row + 1]! - 1 : profile.starts[row]!;
    if (focus !== undefined) {
      for (; length > 0 && profile.nameOf[profile.frames[at]!] !== focus; --length) at += step;
    }
    if (length === 0) continue;
    walks.first[row] = at;
    walks.length[row] = length;
    rows.push(row);
  }
  return new CallNode(walks, undefined, -1, rows, weightOf(profile, rows));
}

// Names are too long for an address, and their indexes change with the selection.
function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; ++i) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** Names a node for nodeAt(). The root's is empty. */
export const addressOf = (node: CallNode): string =>
  node.lineage
    .slice(1)
    .map((each) => digest(each.text))
    .join(".");

/** Goes as far down the address as this tree does. */
export function nodeAt(root: CallNode, address = ""): CallNode {
  let node = root;
  for (const step of address ? address.split(".") : []) {
    const child = node.children.find((each) => digest(each.text) === step);
    if (!child) break;
    node = child;
  }
  return node;
}
