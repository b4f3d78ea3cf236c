// What the keys and the buttons do.
import type { Span } from "../../chart/scale";
import { keyOf, useKeys } from "../../shell/keys";
import { amend, go, type Patch } from "../../shell/location";
import type { Found } from "./answers";
import { CPUS, EVERY_THREAD, type Row } from "./rows";
import type { Scene } from "./scene";
import { clueIn, type Finder, linkTo } from "./useFound";
import type { Controls } from "./useGestures";
import { bounded, framing, shifted, showing, zoomed } from "./viewport";

export type Move = "next" | "previous" | "waker" | "entry" | "exit";

export interface Actions {
  pick: (clue: Patch) => void;
  move: (move: Move) => void;
  why: () => void;
  close: () => void;
}

interface Context extends Controls {
  scene: Scene;
  visible: readonly Row[];
  pinned: readonly number[];
  explaining: boolean;
  pageHeight: number;
  seek: Finder["seek"];
  pointer: () => number | undefined;
  toggle: (fold: string) => void;
}

const ZOOM_STEP = 1.6;
const PAN_STEP = 0.15;
const MOST_PINNED = 12;

export const canGoToWaker = ({ waker }: Found): boolean =>
  waker?.thread !== undefined || waker?.cpu !== undefined;

/** The stretch that "Why?" explains: a whole call, or else the wait. */
export function stretchOf({ event, wait, thread }: Found) {
  if (thread === undefined || !wait) return undefined;
  const [at, dur] = event.kind === "syscall" ? [event.at, event.dur] : [wait.ts, wait.dur];
  return { thread, at, dur };
}

function actionsOf({ scene, visible, pinned, seek, explaining }: Context) {
  const { found, view, tracks } = scene;
  const viewport = (wanted: Span) => {
    const [start, end] = bounded(wanted, tracks.duration);
    return { start, end };
  };
  const middle = found?.cursor ?? Math.round((view[0] + view[1]) / 2);
  const strips = (rows: readonly Row[]) =>
    rows.flatMap(({ place, strips }) => strips.flatMap((s) => (s.kind ? { ...s, place } : [])));

  /** A waker that is out of sight is brought up, with the thread that it woke. */
  const pinsFor = ({ event }: Found) => {
    const inSight = visible.slice(1, -1).some((row) => row.place.thread === event.thread);
    if (event.thread === undefined || inSight) return {};
    const both = [found?.thread ?? event.thread, event.thread];
    return { pin: [...new Set([...pinned, ...both])].slice(-MOST_PINNED).join() };
  };

  const pick = (clue: Patch, write = go) =>
    seek(
      () => clue,
      (next) => write({ ...linkTo(next), ...viewport(view) }),
    );

  /** Without a selection, the first track in sight. */
  const crossTo = (by: number) => {
    const all = strips(found ? scene.rows : visible).filter(({ kind }) => kind !== "sample");
    const here = all.findIndex(({ lane }) => lane === found?.event.lane);
    const next = found ? all[here + by] : (all.find((s) => s.place.thread !== undefined) ?? all[0]);
    if (next) pick({ ...next.place, kind: next.kind, at: middle }, amend);
  };

  const move = (how: Move) => {
    const steps = how === "next" || how === "previous";
    if (!found) return steps ? crossTo(0) : undefined;
    seek(
      (selected) => ({ ...selected, move: how }),
      (next) =>
        (steps ? amend : go)({
          ...linkTo(next),
          ...viewport(showing(view, next.cursor)),
          ...(how === "waker" ? pinsFor(next) : {}),
        }),
    );
  };

  const why = () => {
    const stretch = found && stretchOf(found);
    if (explaining) return go({ why: undefined });
    if (!stretch) return;
    const { thread, at, dur } = stretch;
    go({ why: [thread, at, dur].join(), ...viewport([at - dur / 10, at + dur * 1.1]) });
  };

  const close = () => {
    if (explaining) go({ why: undefined });
    else go({ ...clueIn({}), pin: undefined, ...viewport(view) });
  };
  return { pick, move, why, close, crossTo };
}

export function useActions(context: Context): Actions {
  const { scene, show, scrollTo, toggle } = context;
  const { view, found, tracks } = scene;
  const actions = actionsOf(context);
  const { move, crossTo } = actions;
  const zoom = (factor: number) => {
    const cursor =
      found && found.cursor >= view[0] && found.cursor <= view[1] ? found.cursor : undefined;
    show(zoomed(view, factor, context.pointer() ?? cursor ?? (view[0] + view[1]) / 2));
  };
  const pan = (by: number) => show(shifted(view, by * PAN_STEP * (view[1] - view[0])));
  const fit = () => found && show(framing(found.event.at, found.event.dur, tracks.duration));
  const mark = () => {
    const { at = 0, dur = 0 } = found?.event ?? {};
    context.selectRange(dur > 0 ? [at, at + dur] : view);
  };
  const page = (by: number) => scrollTo(scene.scroll + by * 0.9 * context.pageHeight);
  const either = (first: string, run: (by: number) => void) => (event: KeyboardEvent) =>
    run(keyOf(event) === first ? -1 : 1);

  useKeys("Timeline", [
    { keys: ["w", "s"], help: "Zoom in, out", run: either("w", (by) => zoom(ZOOM_STEP ** by)) },
    { keys: ["a", "d"], help: "Pan left, right", run: either("a", pan) },
    { keys: ["f"], help: "Zoom to the event", run: fit },
    { keys: ["0"], help: "Show the whole recording", run: () => show([0, tracks.duration]) },
    { keys: ["PageUp", "PageDown"], help: "Scroll the tracks", run: either("PageUp", page) },
    {
      keys: ["ArrowLeft", "ArrowRight"],
      help: "Previous, next event",
      run: either("ArrowLeft", (by) => move(by < 0 ? "previous" : "next")),
    },
    {
      keys: ["ArrowUp", "ArrowDown"],
      help: "The event above, below",
      run: either("ArrowUp", crossTo),
    },
    { keys: ["g"], help: "Go to the waker", run: () => move("waker") },
    {
      keys: ["[", "]"],
      help: "Go to this call's entry, exit",
      run: either("[", (by) => move(by < 0 ? "entry" : "exit")),
    },
    { keys: ["y"], help: "Why? Draw the wait's critical path", run: actions.why },
    { keys: ["m"], help: "Select the event's time, or that in sight, in all views", run: mark },
    { keys: ["c"], help: "Open or close the CPUs", run: () => toggle(CPUS) },
    { keys: ["e"], help: "Show every thread, or the most active", run: () => toggle(EVERY_THREAD) },
    { keys: ["Escape"], help: "Close the path, then the event", run: actions.close },
  ]);
  return actions;
}
