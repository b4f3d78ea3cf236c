// Who woke whom through futexes. The URL holds whether all locks count (all_locks), and
// whether the tree shows as a table (wakes).
import { useMemo, useState } from "preact/hooks";
import { useApi } from "../../api/useApi";
import { Chart } from "../../chart/Chart";
import type { Point } from "../../chart/PointerLayer";
import { counted, formatCount, formatDuration } from "../../lib/format";
import { Card, Choice, Toggle } from "../../parts/Controls";
import { Await, Empty } from "../../parts/Status";
import { type Column, durationColumn, Table } from "../../parts/Table";
import { timelineHref, useRecording, useSelection } from "../../recording/recording";
import { follow, go, useParams } from "../../shell/location";
import { drawWakes, type Edge, layOutWakes, wakerOf, type Wakes, wokenOf } from "./wakes";

const TITLE = "Wake tree";
const FIELDS = [
  "edge_id",
  "parent_edge_id",
  "waker",
  "waker_tid",
  "woken",
  "woken_tid",
  "ts",
  "count",
  "mean_delay_ns",
  "max_delay_ns",
  "lock",
  "stranded",
] as const;
const STRANDED = "queued while a CPU that it may use stood idle";

const COLUMNS: Column<Edge>[] = [
  { title: "Waker", value: wakerOf },
  { title: "Woken", value: wokenOf },
  { title: "Futex", value: (edge) => edge.lock },
  {
    title: "Wakes",
    numeric: true,
    value: (edge) => edge.count,
    cell: (edge) => formatCount(edge.count),
  },
  durationColumn("Delay", (edge) => edge.mean_delay_ns),
  durationColumn("Longest", (edge) => edge.max_delay_ns),
  {
    title: "Stranded",
    hint: `How often it ${STRANDED}`,
    numeric: true,
    value: (edge) => edge.stranded,
  },
];

// The wait that a wake ends is the one just before it.
const open = ({ ts, woken_thread_id }: Edge) =>
  follow(timelineHref({ at: Math.max(ts - 1, 0), thread: woken_thread_id, kind: "wait" }));

function Tip({ edge }: { edge: Edge }) {
  const { count, lock, mean_delay_ns: mean, max_delay_ns: most, stranded } = edge;
  return (
    <>
      <h3>{`${wakerOf(edge)} woke ${wokenOf(edge)}`}</h3>
      <p>{`${counted(count, "time")}, through ${lock}`}</p>
      {mean !== null && most !== null && (
        <p>{`Until it ran: ${formatDuration(mean)}, at most ${formatDuration(most)}`}</p>
      )}
      {stranded > 0 && <p class="warning">{`${counted(stranded, "time")} it ${STRANDED}`}</p>}
      <p class="muted">A click opens the first of them in the timeline.</p>
    </>
  );
}

function Picture({
  wakes: { wakes, edges, edge_count },
  hasLock,
}: {
  wakes: Wakes;
  hasLock: boolean;
}) {
  const params = useParams();
  const [width, setWidth] = useState(0);
  const { nodes, height } = useMemo(() => layOutWakes(edges, width), [edges, width]);
  const nodeAt = ({ x, y }: Point) =>
    nodes.find((n) => n.edge && x >= n.x && x < n.x + n.width && y >= n.y && y < n.y + n.height);
  const part =
    edge_count > edges.length
      ? `; the ${edges.length} busiest of ${formatCount(edge_count)} pairs`
      : "";
  const mark = edges.some((edge) => edge.stranded > 0) ? " “!”: it queued beside an idle CPU." : "";
  const note = `${counted(wakes, "wake")}${part}. An arrow has its count, and the mean delay until the thread ran.${mark}`;
  const tools = (
    <>
      {hasLock && (
        <Toggle
          label="Only this lock"
          checked={!params.all_locks}
          onChange={(only) => go({ all_locks: !only })}
        />
      )}
      <Choice
        label="Show as"
        value={params.wakes ?? ""}
        options={[
          ["", "Picture"],
          ["table", "Table"],
        ]}
        onChange={(to) => go({ wakes: to })}
      />
    </>
  );
  if (edges.length === 0 || params.wakes) {
    return (
      <Card title={TITLE} tools={tools}>
        {edges.length > 0 ? (
          <Table label={TITLE} columns={COLUMNS} rows={edges} visibleRows={12} onOpen={open} />
        ) : (
          <p class="nothing muted">No thread was woken through a futex.</p>
        )}
      </Card>
    );
  }
  return (
    <Chart
      title={TITLE}
      note={note}
      tools={tools}
      height={height}
      onResize={(size) => setWidth(size.width)}
      draw={(painter, _, palette) => drawWakes(painter, palette, nodes)}
      sheet={() => ({
        columns: FIELDS,
        rows: edges.map((edge) => FIELDS.map((field) => edge[field])),
      })}
      hover={(at) => {
        const box = nodeAt(at);
        return box?.edge && { box, tip: <Tip edge={box.edge} />, clickable: true };
      }}
      onPick={(at) => {
        const edge = nodeAt(at)?.edge;
        if (edge) open(edge);
      }}
    />
  );
}

export function WakeTree({ lock }: { lock?: number }) {
  const { trace, trace_command } = useRecording();
  const only = useParams().all_locks ? undefined : lock;
  const answer = useApi<Wakes>(trace ? "locks/wakes" : undefined, {
    ...useSelection().params,
    lock: only,
    limit: 40,
  });
  if (!trace) {
    return (
      <Card title={TITLE}>
        <Empty title="Who woke whom is only in a trace" command={trace_command} />
      </Card>
    );
  }
  return (
    <Await answer={answer} label="Following the wakes">
      {(wakes) => <Picture wakes={wakes} hasLock={lock !== undefined} />}
    </Await>
  );
}
