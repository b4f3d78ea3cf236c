// The stretches in which most CPUs stood idle. The URL holds the limit (busy) and the chosen
// stretch's start (gap).
import { useApi } from "../../api/useApi";
import type { Levels, Period } from "../../chart/levels";
import { counted, formatCompact, formatDuration, formatShare } from "../../lib/format";
import { Card } from "../../parts/Controls";
import { Await, Empty } from "../../parts/Status";
import { type Column, Table } from "../../parts/Table";
import { useRecording, useSelection } from "../../recording/recording";
import { amend, go, href, numberParam, useParams } from "../../shell/location";
import { Activities, type Activity, momentOf, placeOf, rangeOf } from "../periods/Activities";
import { CurveChart } from "../periods/CurveChart";

/** Only the longest have more than their time. */
interface Stretch extends Period {
  idle_cpus?: number;
  calls?: { syscall: string | null; cpus: number }[];
  causes?: Activity[];
  running?: Activity[];
  runnable?: Activity[];
  others_ns?: number;
}

interface IdleCpus {
  report: {
    cpus: number;
    most_busy: number;
    selected_ns: number;
    idle_ns: number;
    stretches: Stretch[];
  };
  levels: Levels;
}

const callsOf = ({ calls = [] }: Stretch): string =>
  calls.map(({ syscall, cpus }) => `${cpus} in ${syscall ?? "no call"}`).join(", ");

const COLUMNS: Column<Stretch>[] = [
  {
    title: "Length",
    numeric: true,
    width: "80px",
    value: (row) => row.dur,
    cell: (row) => formatDuration(row.dur),
  },
  {
    title: "At",
    numeric: true,
    width: "88px",
    value: (row) => row.ts,
    cell: (row) => momentOf(row.ts),
  },
  { title: "Idle CPUs", value: callsOf },
  { title: "Running", value: (row) => placeOf(row.running?.[0]) },
];

function Explanation({ stretch }: { stretch: Stretch }) {
  const { ts, dur, causes, running = [], runnable = [], others_ns = 0 } = stretch;
  const mean = (ns: number) => (ns / dur).toFixed(ns < dur / 10 ? 2 : 1);
  const notable = (list: Activity[]) => list.filter(({ ns }) => ns >= dur / 200);
  const others = others_ns >= dur / 200 ? `Other tasks had ${mean(others_ns)} CPUs.` : "";
  return (
    <div class="stacked">
      <div class="toolbar">
        <h2>{`${formatDuration(dur)} at ${momentOf(ts)}`}</h2>
        <span class="spacer" />
        <a class="button" href={href("latency", { ...rangeOf(stretch), of: "syscalls" })}>
          Its system calls
        </a>
        <a
          class="button primary"
          href={href("timeline", {
            start: Math.max(ts - Math.round(dur / 5), 0),
            end: ts + Math.round(dur * 1.2),
          })}
        >
          Show in the timeline
        </a>
      </div>
      {causes ? (
        <>
          <Activities
            title="What left the CPUs idle"
            note="The call in which each CPU's last thread went to sleep"
            activities={causes.filter(({ cpus }) => cpus)}
            amount={{ title: "CPUs", value: (row) => row.cpus }}
            period={stretch}
            none="No wait in the selected states did."
          />
          <Activities
            title="What ran meanwhile"
            note={others}
            activities={notable(running)}
            amount={{ title: "CPUs", cell: (row) => mean(row.ns) }}
            period={stretch}
            none="None of the selected threads."
          />
          <Activities
            title="What was ready to run"
            activities={notable(runnable)}
            amount={{ title: "Threads", cell: (row) => mean(row.ns) }}
            period={stretch}
            none="Nothing: the program had no work for the idle CPUs."
          />
        </>
      ) : (
        <Empty title="Only the longest stretches are explained">
          Select a time around this one.
        </Empty>
      )}
    </div>
  );
}

function Limit({ cpus, most_busy }: IdleCpus["report"]) {
  return (
    <label class="toggle">
      Idle means at most
      <select
        aria-label="Most busy CPUs"
        value={most_busy}
        onChange={(event) => go({ busy: event.currentTarget.value, gap: undefined })}
      >
        {Array.from({ length: Math.max(cpus, most_busy + 1) }, (_, count) => (
          <option key={count}>{count}</option>
        ))}
      </select>
      of {counted(cpus, "CPU")} busy
    </label>
  );
}

function Stretches({ report, levels }: IdleCpus) {
  const { stretches, idle_ns, selected_ns } = report;
  const gap = numberParam(useParams().gap);
  const chosen = stretches.find(({ ts }) => ts === gap) ?? stretches[0];
  const choose = ({ ts }: Period) => go({ gap: ts });
  return (
    <>
      <div class="toolbar">
        <b>{`Idle for ${formatDuration(idle_ns)} (${formatShare(idle_ns, selected_ns)}), in ${counted(stretches.length, "stretch", "stretches")}`}</b>
        <span class="spacer" />
        <Limit {...report} />
      </div>
      <CurveChart
        title="Busy CPUs"
        note="Other tasks count too. Click a marked stretch, or drag to select a time."
        height={150}
        levels={levels}
        format={formatCompact}
        most={report.cpus}
        leastStep={1}
        periods={stretches}
        chosen={chosen ? [chosen] : []}
        onChoose={choose}
      />
      {chosen ? (
        <div class="list-and-details">
          <Card title="Stretches" note="The longest first">
            <Table
              label="Stretches"
              columns={COLUMNS}
              rows={stretches}
              visibleRows={13}
              isSelected={(row) => row === chosen}
              onOpen={choose}
              onMove={({ ts }) => amend({ gap: ts })}
            />
          </Card>
          <Explanation stretch={chosen} />
        </div>
      ) : (
        <Empty title="The CPUs were kept busy">
          A higher limit finds times in which only a few stood idle.
        </Empty>
      )}
    </>
  );
}

export function IdleView() {
  const { trace, trace_command } = useRecording();
  const answer = useApi<IdleCpus>(trace ? "idle" : undefined, {
    ...useSelection().params,
    busy: useParams().busy,
  });
  if (!trace) {
    return (
      <Empty title="This recording does not say when CPUs were idle" command={trace_command}>
        A trace has every context switch.
      </Empty>
    );
  }
  return (
    <div class="page">
      <Await answer={answer} label="Looking for idle stretches">
        {(idle) => <Stretches {...idle} />}
      </Await>
    </div>
  );
}
