// The timeline. The URL holds the time in sight (start, end), the selected event (at, dur, kind,
// thread, cpu, device, cursor), the threads that were brought up (pin) and the path's stretch (why).
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useApi } from "../../api/useApi";
import type { Size } from "../../chart/axes";
import { Chart } from "../../chart/Chart";
import type { Point } from "../../chart/PointerLayer";
import { clamp, type Span } from "../../chart/scale";
import { Await, Empty, Failure, Loading } from "../../parts/Status";
import { selectRange, useSelection } from "../../recording/recording";
import { amend, go, numberParam, type Params, useParams } from "../../shell/location";
import type { Course, Found, Tracks } from "./answers";
import { Details } from "./Details";
import { drawScene } from "./draw";
import { Explanation } from "./Explanation";
import { clueOf, hoverAt, pointedAt } from "./pointing";
import { arrange, heightOf, PINNED, type Row, rowsBetween, rowWith } from "./rows";
import { areaIn, partsOf, type Scene, SCROLLBAR } from "./scene";
import { sheetOf } from "./sheet";
import { useActions } from "./useActions";
import { useFound } from "./useFound";
import { type Controls, useGestures } from "./useGestures";
import { useLanes, useOverview } from "./useLanes";
import { bounded, framing } from "./viewport";
import "./timeline.css";

// Rows this far out of sight are fetched too, for scrolling.
const OVERSCAN = 90;

const numbersIn = (list = ""): number[] =>
  list.split(",").flatMap((text) => numberParam(text) ?? []);

/** Until the user moves it: around the event that a link names, or else the shared selection. */
function viewIn(params: Params, found: Found | undefined, selected: Span, duration: number): Span {
  const [start, end, at, dur] = [params.start, params.end, params.at, params.dur].map(numberParam);
  if (start !== undefined && end !== undefined) return [start, end];
  if (at === undefined) return selected;
  if (dur === undefined && found) return framing(found.event.at, found.event.dur, duration);
  return framing(at, dur ?? 0, duration);
}

/** The thread that waited, and then those of its path, by their time on it. */
function threadsOn(course: Course, waiter = 0): number[] {
  const times = new Map([[waiter, Infinity]]);
  for (const [, dur, thread] of course.segments) times.set(thread, (times.get(thread) ?? 0) + dur);
  return [...times].sort((a, b) => b[1] - a[1]).map(([thread]) => thread);
}

function useRows(tracks: Tracks, params: Params, found?: Found, course?: Course) {
  const threads = useMemo(() => new Map(tracks.threads.map((t) => [t.thread_id, t])), [tracks]);
  const [toggled, setToggled] = useState<ReadonlySet<string>>(new Set());
  const { pin, why, threads: only } = params;
  const thread = found ? found.event.thread : numberParam(params.thread);
  const cpu = found?.event.cpu;
  const rows = useMemo(
    () =>
      arrange(tracks, threads, {
        pinned: course ? threadsOn(course, numbersIn(why)[0]) : numbersIn(pin),
        pinnedTitle: course ? "Threads on the critical path" : "Threads that you followed",
        only: numbersIn(only),
        needed: { thread, cpu },
        toggled,
      }),
    [tracks, threads, course, why, pin, only, thread, cpu, toggled],
  );
  const toggle = (key: string) => {
    if (key === PINNED) return go({ pin: undefined, why: undefined });
    const next = new Set(toggled);
    if (!next.delete(key)) next.add(key);
    setToggled(next);
  };
  return { rows, threads, toggle };
}

/** It brings a row into sight whenever that, or the room, changes. */
function useScroll(rows: readonly Row[], height: number, wanted: Row | undefined) {
  const [top, scrollTo] = useState(0);
  const [rowTop, rowHeight] = [wanted?.top, wanted?.height ?? 0];
  useLayoutEffect(() => {
    if (rowTop === undefined) return;
    const inSight = (at: number) => rowTop >= at && rowTop + rowHeight <= at + height;
    scrollTo((at) => (inSight(at) ? at : inSight(0) ? 0 : rowTop - height / 3));
  }, [rowTop, rowHeight, height]);
  const bound = (at: number) => Math.round(clamp(at, 0, Math.max(heightOf(rows) - height, 0)));
  return [bound(top), (at: number) => scrollTo(bound(at))] as const;
}

function Scrollbar(props: { scene: Scene; size: Size; scrollTo: (top: number) => void }) {
  const bar = useRef<HTMLDivElement>(null);
  const { scroll, rows } = props.scene;
  const { y, height } = areaIn(props.size);
  useLayoutEffect(() => {
    if (bar.current && Math.abs(bar.current.scrollTop - scroll) >= 1)
      bar.current.scrollTop = scroll;
  });
  return (
    <div
      ref={bar}
      class="scrollbar"
      tabIndex={-1}
      style={{ top: y, height, width: SCROLLBAR }}
      onScroll={(event) => props.scrollTo(event.currentTarget.scrollTop)}
    >
      <div style={{ height: heightOf(rows) }} />
    </div>
  );
}

function Timeline({ tracks }: { tracks: Tracks }) {
  const params = useParams();
  const { from, to, hasRange, states } = useSelection();
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  const area = areaIn(size);
  const finder = useFound(params);
  const { found } = finder;
  const [thread, at, dur] = numbersIn(params.why);
  const why = useApi<Course>(params.why ? "timeline/why" : undefined, { thread, at, dur });
  const course = why.loading ? undefined : why.data;
  const { rows, threads, toggle } = useRows(tracks, params, found, course);
  const [scroll, scrollTo] = useScroll(rows, area.height, found && rowWith(rows, found.event.lane));
  const view = bounded(viewIn(params, found, [from, to], tracks.duration), tracks.duration);
  // A link's first picture waits for its event, so that only the rows around that are read.
  const arriving =
    finder.loading && !found && params.start === undefined && params.at !== undefined;
  const near = rowsBetween(rows, scroll - OVERSCAN, scroll + area.height + OVERSCAN);
  const lanes = useLanes(near, view, arriving ? 0 : area.width);
  const overview = useOverview(tracks, lanes.data !== undefined);

  const controls: Controls = {
    scrollTo,
    show(wanted) {
      const [start, end] = bounded(wanted, tracks.duration);
      amend({ start, end });
    },
    selectRange(range) {
      amend({ start: view[0], end: view[1] });
      selectRange(...range);
    },
  };
  const still = {
    tracks,
    threads,
    rows,
    scroll,
    view,
    lanes: lanes.data,
    overview,
    found,
    course,
    states,
  };
  const { events, range, pointer } = useGestures(still, size, controls);
  const scene: Scene = { ...still, range: range ?? (hasRange ? [from, to] : undefined) };
  const actions = useActions({
    ...controls,
    scene,
    visible: rowsBetween(rows, scroll, scroll + area.height),
    pinned: numbersIn(params.pin),
    explaining: params.why !== undefined,
    pageHeight: area.height,
    seek: finder.seek,
    pointer,
    toggle,
  });
  const onPick = (point: Point) => {
    const pointed = pointedAt(scene, size, point);
    const clue = pointed && clueOf(scene, pointed);
    if (pointed?.row.fold) toggle(pointed.row.fold.key);
    else if (clue) actions.pick(clue);
  };
  const error = lanes.error ?? finder.error;
  const busy = !lanes.data || lanes.loading || finder.loading || why.loading;

  return (
    <div class="fill timeline" aria-busy={busy && !error}>
      <Chart
        title="Timeline"
        note={
          tracks.traced
            ? "W, S or Ctrl+wheel zoom · A, D or a drag pan · Shift+drag selects time · click an event"
            : "Sampled: the long waits, some of the short ones, and samples. dwell record --trace keeps every event."
        }
        tools={<button onClick={() => controls.show([0, tracks.duration])}>Show all</button>}
        draw={(painter, room, palette) => drawScene(scene, painter, room, palette)}
        drawnFrom={partsOf(scene)}
        sheet={() => sheetOf(scene, size)}
        hover={(point) => hoverAt(scene, size, point)}
        onPick={onPick}
        onResize={setSize}
        events={events}
      >
        <Scrollbar scene={scene} size={size} scrollTo={scrollTo} />
        {!lanes.data && !error && <Loading label="Reading the tracks" />}
      </Chart>
      {error !== undefined && (
        <div class="card">
          <Failure error={error} retry={lanes.error ? lanes.retry : undefined} />
        </div>
      )}
      {found && (
        <Details
          found={found}
          scene={scene}
          actions={actions}
          noKernel={params.no_kernel === "1"}
          explanation={
            params.why === undefined ? undefined : (
              <Explanation answer={why} thread={thread ?? 0} threads={threads} />
            )
          }
        />
      )}
    </div>
  );
}

export function TimelineView() {
  const answer = useApi<Tracks>("timeline/tracks");
  return (
    <Await answer={answer} label="Reading the tracks">
      {(tracks) =>
        tracks.duration > 0 ? (
          <Timeline tracks={tracks} />
        ) : (
          <Empty title="This file has no times" command="dwell record -- COMMAND">
            Its samples say where time went, but not when. The flame graph shows them.
          </Empty>
        )
      }
    </Await>
  );
}
