import { useMemo } from "preact/hooks";
import { useApi } from "../../api/useApi";
import type { Span } from "../../chart/scale";
import { counted, formatDuration } from "../../lib/format";
import { Choice } from "../../parts/Controls";
import { Icon } from "../../parts/Icon";
import { Await, Empty } from "../../parts/Status";
import { NoneSelected } from "../../recording/NoneSelected";
import { type Thread, useRecording, useSelection } from "../../recording/recording";
import { useKeys } from "../../shell/keys";
import { go, numberParam, type Patch, useParams } from "../../shell/location";
import { QueryCard, useQuery } from "../sql/QueryCard";
import {
  bandPatch,
  type Kind,
  KINDS,
  type Latencies,
  type LatencyEvent,
  PERCENTILES,
  selectBand,
  type Shown,
} from "./api";
import { BandFlame } from "./BandFlame";
import { Histogram } from "./Histogram";
import { Names, Outliers } from "./Tables";
import { type Style, TimeChart } from "./TimeChart";
import "./latency.css";

const OPTIONS = Object.entries(KINDS).map(([kind, { title }]) => [kind as Kind, title] as const);
const EXAMPLE =
  "SELECT ts, dur, thread_id, syscall AS name, count FROM waits WHERE syscall IS NOT NULL";

/** The height of the charts, and a grid whose cells are about as large as a dot or a tile. */
function resolution(style: Style) {
  const height = Math.max(Math.round((innerHeight - 470) / 20) * 20, 240);
  const [across, up] = style === "heat" ? [7, 5] : [3, 3];
  const columns = Math.min(Math.ceil((innerWidth * 0.55) / across / 20) * 20, 800);
  return { height, grid: { columns, rows: Math.min(Math.round((height - 50) / up), 200) } };
}

/** Each percentile is also the way to a band for those without a pointer. */
function Figures({ shown: { data, kind, band } }: { shown: Shown }) {
  const { name } = useParams();
  const { count, percentiles, most } = data.all;
  const ignoresStates = useSelection().states.length > 0 && kind !== "waits" && kind !== "runqueue";
  const nextBand = () => {
    const least = percentiles.find((each) => each > (band?.[0] ?? -1));
    selectBand(least === undefined ? undefined : [least, most]);
  };
  useKeys("Bands", [{ keys: ["p"], help: "Select from the next percentile up", run: nextBand }]);
  return (
    <div class="toolbar figures">
      <b>{`${data.estimated ? "About " : ""}${counted(count, KINDS[kind].noun)}`}</b>
      {name && (
        <button class="active" title="Show all again" onClick={() => go({ name: undefined })}>
          {name} <Icon name="close" />
        </button>
      )}
      {count > 0 &&
        PERCENTILES.map((label, index) => {
          const least = percentiles[index]!;
          const active = band?.[0] === least && band[1] === most;
          return (
            <button
              key={label}
              class={active ? "active" : "quiet"}
              title="Select the band from here up"
              onClick={() => selectBand(active ? undefined : [least, most])}
            >
              {label} <b>{formatDuration(least)}</b>
            </button>
          );
        })}
      <span class="muted">{data.caveat}</span>
      {ignoresStates && <span class="muted">The selected states do not apply to these.</span>}
    </div>
  );
}

function Charts(props: { shown: Shown; style: Style; height: number; events: Patch }) {
  const { shown, style, height } = props;
  const { data, kind, band } = shown;
  if (data.names.length === 0) {
    return <NoneSelected title={`No ${KINDS[kind].noun}s`}>The recording holds none.</NoneSelected>;
  }
  return (
    <>
      <Figures shown={shown} />
      {data.all.count > 0 && (
        <div class="latency-charts">
          <TimeChart shown={shown} style={style} height={height} />
          <Histogram shown={shown} height={height} />
        </div>
      )}
      {band && data.has_threads && <BandFlame kind={kind} band={band} events={props.events} />}
      <div class="columns">
        <Outliers shown={shown} />
        <Names shown={shown} />
      </div>
    </>
  );
}

function usePlaces(): (data: Latencies, event: LatencyEvent) => string {
  const list = useApi<{ threads: Thread[] }>("threads").data?.threads;
  const threads = useMemo(() => new Map(list?.map((each) => [each.thread_id, each])), [list]);
  return (data, { source }) => {
    const { thread_id: id, cpu, device = "" } = data.sources[source]!;
    const thread = id === undefined ? undefined : threads.get(id);
    return thread ? `${thread.name} (${thread.tid})` : cpu === undefined ? device : `CPU ${cpu}`;
  };
}

export function LatencyView() {
  const { of = "", query, name, idle, ...params } = useParams();
  const recording = useRecording();
  const placeIn = usePlaces();
  const kind = Object.hasOwn(KINDS, of) ? (of as Kind) : "waits";
  const style = params.style === "heat" ? "heat" : "cloud";
  const [least, most] = [numberParam(params.least), numberParam(params.most)];
  const band: Span | undefined =
    least === undefined || most === undefined ? undefined : [least, most];
  const { height, grid } = resolution(style);
  const own = kind === "query";
  const lacking =
    !own &&
    (kind === "waits"
      ? !recording.trace && !recording.events.some((event) => event.name === "wall")
      : !(kind === "runqueue" ? recording.wakers : recording.trace));
  const events = { ...useSelection().params, ...(own ? { query } : { of: kind }), name };
  const answer = useQuery<Latencies>(
    lacking || (own && !query) ? undefined : "latency",
    { ...events, ...grid, ...bandPatch(band), idle, top: 100 },
    !own,
  );
  const show = (patch: Patch) => go({ ...patch, name: undefined, ...bandPatch() });
  useKeys("Latency", [
    {
      keys: ["h"],
      help: "Switch between point cloud and heat map",
      run: () => go({ style: style === "heat" ? "cloud" : "heat" }),
    },
    { keys: ["b"], help: "Clear the band", run: () => selectBand() },
  ]);
  return (
    <div class="page latency">
      <div class="toolbar">
        <Choice label="Events" value={kind} options={OPTIONS} onChange={(to) => show({ of: to })} />
        {band && (
          <button class="active" title="Clear the band (b)" onClick={() => selectBand()}>
            {`${formatDuration(band[0])} to ${formatDuration(band[1])}`} <Icon name="close" />
          </button>
        )}
      </div>
      {own && (
        <QueryCard
          id="latency"
          query={query}
          initial={EXAMPLE}
          note="Rows with ts and dur, and if they have them name, count, and thread_id, cpu or device."
          answer={answer}
          onRun={(typed) => show({ query: typed })}
        />
      )}
      {lacking ? (
        <Empty
          title={`This recording has no ${KINDS[kind].noun}s`}
          command={recording.trace_command}
        >
          A trace has them.
        </Empty>
      ) : answer.cancelled ? (
        <Empty title="The query was cancelled" />
      ) : own && !query ? (
        <Empty title="Run a query to see the lengths of its rows" />
      ) : (
        <Await answer={answer} label="Measuring">
          {(data) => (
            <Charts
              shown={{ kind, data, band, placeOf: (event) => placeIn(data, event) }}
              style={style}
              height={height}
              events={events}
            />
          )}
        </Await>
      )}
    </div>
  );
}
