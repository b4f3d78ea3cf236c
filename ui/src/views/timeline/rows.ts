// The rows of the timeline, from top to bottom.
import { counted } from "../../lib/format";
import type { Kind, Place, ThreadTrack, Tracks } from "./answers";

/** Where a lane lies within its row. A later one is drawn over an earlier one. */
export interface Strip {
  lane: string;
  y: number;
  height: number;
  /** That of its events. A curve has none. */
  kind?: Kind;
}

export interface Row {
  top: number;
  height: number;
  label: string;
  note: string;
  place: Place;
  strips: Strip[];
  /** Shown in place of lanes. */
  text?: string;
  heading?: boolean;
  /** What a click on it opens or closes. */
  fold?: { key: string; open: boolean };
}

export interface Arrangement {
  /** These come first, in this order. */
  pinned: readonly number[];
  pinnedTitle: string;
  /** The threads of the shared selection; empty for all. */
  only: readonly number[];
  /** Is shown whatever is folded or selected. */
  needed: Place;
  /** The keys of folds that are not as they are by default. */
  toggled: ReadonlySet<string>;
}

export const PINNED = "pinned";
export const CPUS = "cpus";
export const EVERY_THREAD = "threads";

const MOST_CPUS_OPEN = 8;
const MOST_THREADS_OPEN = 60;
const THREADS_OF_FOLDED = 6;
const BAR = 15;
const THIN = 11;

class Stacker {
  readonly rows: Row[] = [];
  private top = 0;

  constructor(private readonly tracks: Tracks) {}

  add(label: string, note: string, more: Partial<Row>): void {
    const bottom = Math.max(BAR + 2, ...(more.strips ?? []).map(({ y, height }) => y + height));
    const height = more.fold || more.heading ? 21 : bottom + 3;
    this.rows.push({ top: this.top, height, label, note, place: {}, strips: [], ...more });
    this.top += height;
  }

  curve(label: string, lane: string, height: number, place: Place = {}, below: Strip[] = []): void {
    this.add(label, "", { place, strips: [{ lane, y: 3, height }, ...below] });
  }

  cpu(cpu: number): void {
    const { traced, irqs, hits } = this.tracks;
    const strips: Strip[] = [];
    if (traced) strips.push({ lane: `turns:${cpu}`, y: 2, height: BAR, kind: "span" });
    if (irqs) strips.push({ lane: `irqs:${cpu}`, y: BAR + 3, height: THIN, kind: "irq" });
    if (hits) strips.push(hitStrip(`cpu_hits:${cpu}`, strips));
    this.add(`CPU ${cpu}`, "", { place: { cpu }, strips });
  }

  thread({ thread_id: id, name, tid }: ThreadTrack): void {
    const { traced, calls, hits } = this.tracks;
    const strips: Strip[] = [{ lane: `states:${id}`, y: 2, height: BAR, kind: "span" }];
    if (!traced) strips.push({ lane: `samples:${id}`, y: 2, height: BAR, kind: "sample" });
    if (calls) strips.push({ lane: `calls:${id}`, y: BAR + 3, height: THIN, kind: "syscall" });
    if (hits) strips.push(hitStrip(`thread_hits:${id}`, strips));
    this.add(name || "[unnamed]", String(tid), { place: { thread: id }, strips });
  }
}

function hitStrip(lane: string, above: Strip[]): Strip {
  const last = above.at(-1);
  return { lane, y: last ? last.y + last.height + 1 : 5, height: 9, kind: "hit" };
}

function addMachine(stacker: Stacker, tracks: Tracks, { toggled, needed }: Arrangement): void {
  if (tracks.traced) stacker.curve("Busy CPUs", "busy:0", 30);
  tracks.devices.forEach(({ name, blind_because }, id) => {
    if (blind_because) return stacker.add(name, "", { text: `Not observed: ${blind_because}` });
    const requests: Strip = { lane: `requests:${id}`, y: 24, height: THIN, kind: "block" };
    stacker.curve(`${name} in flight`, `depth:${id}`, 20, { device: name }, [requests]);
    stacker.curve(`${name} throughput`, `throughput:${id}`, 18);
  });
  if (tracks.cpus === 0) return;
  const open = tracks.cpus <= MOST_CPUS_OPEN !== toggled.has(CPUS);
  stacker.add(counted(tracks.cpus, "CPU"), "", { heading: true, fold: { key: CPUS, open } });
  for (let cpu = 0; cpu < tracks.cpus; cpu++) if (open || cpu === needed.cpu) stacker.cpu(cpu);
}

function addProcesses(stacker: Stacker, tracks: Tracks, arrangement: Arrangement): void {
  const { toggled, needed } = arrangement;
  const [only, pinned] = [new Set(arrangement.only), new Set(arrangement.pinned)];
  const processes = new Map<number, ThreadTrack[]>();
  const names = new Map<number, string>();
  let count = 0;
  for (const thread of tracks.threads) {
    const { pid, thread_id: id } = thread;
    if (thread.tid === pid || !names.has(pid)) names.set(pid, thread.name);
    if (pinned.has(id) || (only.size > 0 && !only.has(id) && id !== needed.thread)) continue;
    if (!processes.has(pid)) processes.set(pid, []);
    processes.get(pid)?.push(thread);
    count++;
  }
  const crowded = processes.size > 1 && count > MOST_THREADS_OPEN && !toggled.has(EVERY_THREAD);
  let amongSingles = false;
  for (const [pid, threads] of processes) {
    // A server of many processes would otherwise be half headings.
    const single = threads.length === 1 && threads[0]?.tid === pid;
    if (single && !amongSingles) stacker.add("Processes of one thread", "", { heading: true });
    amongSingles = single;
    const long = threads.length > THREADS_OF_FOLDED + 1;
    const open = !long || crowded === toggled.has(String(pid));
    if (!single) {
      const part = open ? "" : `the ${THREADS_OF_FOLDED} most active of `;
      const [name, id] = pid > 0 ? [names.get(pid) ?? "", `pid ${pid}, `] : ["Process unknown", ""];
      stacker.add(name, `${id}${part}${counted(threads.length, "thread")}`, {
        heading: true,
        fold: long ? { key: String(pid), open } : undefined,
      });
    }
    threads.forEach((thread, rank) => {
      const shown = open || rank < THREADS_OF_FOLDED || thread.thread_id === needed.thread;
      if (shown) stacker.thread(thread);
    });
  }
}

export function arrange(
  tracks: Tracks,
  threads: ReadonlyMap<number, ThreadTrack>,
  arrangement: Arrangement,
): Row[] {
  const stacker = new Stacker(tracks);
  const pinned = arrangement.pinned.flatMap((id) => threads.get(id) ?? []);
  if (pinned.length > 0) {
    const fold = { key: PINNED, open: true };
    stacker.add(arrangement.pinnedTitle, "click to put them back", { heading: true, fold });
    for (const thread of pinned) stacker.thread(thread);
  }
  addMachine(stacker, tracks, arrangement);
  addProcesses(stacker, tracks, arrangement);
  return stacker.rows;
}

export const heightOf = (rows: readonly Row[]): number =>
  (rows.at(-1)?.top ?? 0) + (rows.at(-1)?.height ?? 0);

export const rowsBetween = (rows: readonly Row[], top: number, bottom: number): Row[] =>
  rows.filter((row) => row.top + row.height > top && row.top < bottom);

export const rowWith = (rows: readonly Row[], lane: string): Row | undefined =>
  rows.find((row) => row.strips.some((strip) => strip.lane === lane));
