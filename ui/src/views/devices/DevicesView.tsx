// Whether each disk was kept busy. The URL holds the disk (device) and the chosen gap's start (gap).
import { useApi } from "../../api/useApi";
import type { Levels, Period } from "../../chart/levels";
import { counted, formatBytes, formatCompact, formatCount, formatShare } from "../../lib/format";
import { Card, Choice } from "../../parts/Controls";
import { Await, Empty } from "../../parts/Status";
import { type Column, durationColumn, Table } from "../../parts/Table";
import { useRecording, useSelection } from "../../recording/recording";
import { amend, follow, go, href, numberParam, useParams } from "../../shell/location";
import { Activities, type Activity, momentOf, placeOf } from "../periods/Activities";
import { CurveChart } from "../periods/CurveChart";

interface Operation {
  op: string;
  requests: number;
  p50_ns: number;
  p99_ns: number;
  max_ns: number;
  queue_p99_ns: number | null;
}

/** Gaps in which the writers did the same, longest first. */
interface GapGroup {
  gaps: [Period, ...Period[]];
  writers: Activity[];
}

interface Device {
  device: string;
  requests: number;
  bytes: number;
  busy_ns: number;
  mean_depth: number;
  max_depth: number;
  latencies: Operation[];
  gaps: Period[];
  gap_groups: GapGroup[];
  throughput: number[];
}

interface Devices {
  report: { selected_ns: number; devices: Device[]; blind: { device: string; because: string }[] };
  levels: Levels;
}

const lengthOf = ({ gaps }: GapGroup) => gaps.reduce((sum, { dur }) => sum + dur, 0);

const OPERATIONS: Column<Operation>[] = [
  { title: "Operation", width: "minmax(90px, 1fr)", value: (row) => row.op },
  {
    title: "Count",
    numeric: true,
    width: "80px",
    value: (row) => row.requests,
    cell: (row) => formatCount(row.requests),
  },
  durationColumn("Median", (row) => row.p50_ns),
  durationColumn("p99", (row) => row.p99_ns),
  durationColumn("Longest", (row) => row.max_ns),
  {
    ...durationColumn("Queued", (row) => row.queue_p99_ns),
    hint: "Before dispatch, at the 99th percentile",
  },
];

const GAPS: Column<GapGroup>[] = [
  durationColumn("In all", lengthOf),
  { title: "Gaps", numeric: true, width: "64px", value: (row) => row.gaps.length },
  durationColumn("Longest", (row) => row.gaps[0].dur),
  { title: "Writers were in", value: (row) => placeOf(row.writers[0]) },
];

function Writers({ group }: { group: GapGroup }) {
  const total = group.writers.reduce((sum, { ns }) => sum + ns, 0);
  const [longest] = group.gaps;
  return (
    <Activities
      title="What the writers did instead"
      note={`A row opens the stacks of the longest gap, at ${momentOf(longest.ts)}.`}
      activities={group.writers}
      amount={{ title: "Share", cell: (row) => formatShare(row.ns, total) }}
      period={longest}
      none="No recorded writer was seen."
    />
  );
}

function OneDevice({ device, levels }: { device: Device; levels: Levels }) {
  const gap = numberParam(useParams().gap);
  const groups = [...device.gap_groups].sort((a, b) => lengthOf(b) - lengthOf(a));
  const chosen = groups.find(({ gaps }) => gaps.some(({ ts }) => ts === gap)) ?? groups[0];
  const marks = {
    height: 120,
    periods: device.gaps,
    chosen: chosen?.gaps ?? [],
    onChoose: ({ ts }: Period) => go({ gap: ts }),
  };
  const curve = (name: string, values: number[] = []) => ({
    ...levels,
    series: { [name]: values },
  });
  const ofBytes = device.bytes > 0;
  return (
    <>
      <CurveChart
        {...marks}
        title="Throughput"
        note="Irregular gaps are marked: click one. Drag to select a time."
        levels={curve(ofBytes ? "bytes_per_s" : "requests_per_s", device.throughput)}
        format={(rate) => `${ofBytes ? formatBytes(rate) : formatCompact(rate)}/s`}
      />
      <CurveChart
        {...marks}
        title="Requests in flight"
        note="The mean of each step"
        height={100}
        levels={curve("in_flight", levels.series[device.device])}
        format={formatCompact}
      />
      <div class="list-and-details">
        <div class="stacked">
          <Card title="Latency" note="A row shows its requests.">
            <Table
              label="Latency"
              columns={OPERATIONS}
              rows={device.latencies}
              visibleRows={5}
              onOpen={({ op }) =>
                follow(href("latency", { of: "block", name: `${device.device} ${op}` }))
              }
            />
          </Card>
          <Card title="Irregular gaps" note="Those that are alike are one row.">
            {chosen ? (
              <Table
                label="Irregular gaps"
                columns={GAPS}
                rows={groups}
                visibleRows={6}
                isSelected={(row) => row === chosen}
                onOpen={({ gaps }) => go({ gap: gaps[0].ts })}
                onMove={({ gaps }) => amend({ gap: gaps[0].ts })}
              />
            ) : (
              <p class="nothing muted">
                {device.gaps.length > 0
                  ? "Other devices have the longest. Select a time around these."
                  : "None."}
              </p>
            )}
          </Card>
        </div>
        {chosen && <Writers group={chosen} />}
      </div>
    </>
  );
}

function Load({ device, whole }: { device: Device; whole: number }) {
  const facts = [
    counted(device.requests, "request"),
    device.bytes > 0 && formatBytes(device.bytes),
    `queue depth ${device.mean_depth.toFixed(1)} when busy, at most ${device.max_depth}`,
  ];
  return (
    <>
      <b>{`${device.device} was busy ${formatShare(device.busy_ns, whole)} of the time`}</b>
      <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
    </>
  );
}

function AllDevices({ report: { devices, blind, selected_ns }, levels }: Devices) {
  const name = useParams().device;
  const device = devices.find((each) => each.device === name) ?? devices[0];
  const names = devices.map((each) => [each.device, each.device] as const);
  return (
    <>
      {device ? (
        <>
          <div class="toolbar">
            {names.length > 1 && (
              <Choice
                label="Device"
                value={device.device}
                options={names}
                onChange={(to) => go({ device: to, gap: undefined })}
              />
            )}
            <Load device={device} whole={selected_ns} />
          </div>
          <OneDevice device={device} levels={levels} />
        </>
      ) : (
        <Empty title="No block request was seen">
          Reads from the page cache, writes that are not yet written back, and files on tmpfs reach
          no disk.
        </Empty>
      )}
      {blind.length > 0 && (
        <details class="muted">
          <summary>
            {counted(blind.length, "device or file system", "devices and file systems")} cannot be
            observed
          </summary>
          {blind.map(({ device, because }) => (
            <p key={device}>{`${device}: ${because}.`}</p>
          ))}
        </details>
      )}
    </>
  );
}

export function DevicesView() {
  const { trace, trace_command } = useRecording();
  const answer = useApi<Devices>(trace ? "devices" : undefined, useSelection().params);
  if (!trace) {
    return (
      <Empty title="This recording has no block requests" command={trace_command}>
        A trace has them.
      </Empty>
    );
  }
  return (
    <div class="page">
      <Await answer={answer} label="Measuring the devices">
        {(devices) => <AllDevices {...devices} />}
      </Await>
    </div>
  );
}
