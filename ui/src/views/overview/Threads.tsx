// Time by state for each thread, or for each pool of threads that are named alike.
import { useContext, useMemo } from "preact/hooks";
import { useApi } from "../../api/useApi";
import { drawLegend, type Size } from "../../chart/axes";
import { SaveMenu } from "../../chart/Chart";
import type { Draw } from "../../chart/save";
import type { WeightFormat } from "../../flame/Details";
import { counted } from "../../lib/format";
import { STATE_COLOURS, STATES, type StateTimes, totalOf } from "../../lib/states";
import { Card, Toggle } from "../../parts/Controls";
import { StateBar } from "../../parts/StateBar";
import { Await, Empty } from "../../parts/Status";
import { type Column, Table } from "../../parts/Table";
import { SavedContext, type Thread, useSelection, useWeights } from "../../recording/recording";
import { matchingThreads } from "../../recording/ThreadPicker";
import { amend, follow, go, href, useParams } from "../../shell/location";

interface Row {
  name: string;
  threads: Thread[];
  states: StateTimes;
}

const MOST_PICTURED = 200;

const activeTime = ({ states }: Row) => totalOf(states) - (states.sleeping ?? 0);

function rowsOf(threads: readonly Thread[], pooled: boolean): Row[] {
  const rows = new Map<string | number, Row>();
  for (const thread of threads) {
    const pool = thread.name.replace(/\d+/g, "*");
    const key = pooled ? pool : thread.thread_id;
    const row = rows.get(key) ?? { name: thread.name, threads: [], states: {} };
    if (row.name !== thread.name) row.name = pool;
    row.threads.push(thread);
    for (const state of STATES)
      row.states[state] = (row.states[state] ?? 0) + (thread.states[state] ?? 0);
    rows.set(key, row);
  }
  return [...rows.values()]
    .filter((row) => totalOf(row.states) > 0)
    .sort((a, b) => activeTime(b) - activeTime(a));
}

const longestOf = (rows: readonly Row[]) =>
  rows.reduce((most, row) => Math.max(most, totalOf(row.states)), 0);
const statesIn = (rows: readonly Row[]) =>
  STATES.filter((state) => rows.some((row) => row.states[state]));

function columnsOf(rows: readonly Row[], pooled: boolean, format: WeightFormat): Column<Row>[] {
  const longest = longestOf(rows);
  return [
    { title: "Thread", width: "minmax(120px, 180px)", value: (row) => row.name },
    {
      title: pooled ? "Threads" : "TID",
      numeric: true,
      width: "80px",
      value: (row) => (pooled ? row.threads.length : row.threads[0]?.tid),
    },
    {
      title: "By state",
      hint: "Sorts by the time not spent sleeping",
      value: (row) => -activeTime(row),
      cell: (row) => <StateBar states={row.states} whole={pooled ? undefined : longest} />,
    },
    ...statesIn(rows).map((state) => ({
      title: state,
      numeric: true,
      width: "88px",
      value: (row: Row) => row.states[state] ?? 0,
      cell: (row: Row) => (row.states[state] ? format(row.states[state]) : ""),
    })),
  ];
}

function pictureOf(all: readonly Row[], format: WeightFormat): { size: Size; draw: Draw } {
  const rows = all.slice(0, MOST_PICTURED);
  const size = { width: 1000, height: 56 + rows.length * 18 };
  const scale = 700 / longestOf(rows);
  const draw: Draw = (painter, _, palette) => {
    const keys = statesIn(rows).map((label) => ({ label, colour: STATE_COLOURS[label] }));
    drawLegend(painter, palette, 200, 14, keys);
    rows.forEach(({ name, states, threads }, index) => {
      const y = 30 + index * 18;
      const label = `${name} ${threads.length > 1 ? `× ${threads.length}` : threads[0]?.tid}`;
      painter.text(label, 192, y + 7, palette.text, { align: "right", maxWidth: 184 });
      let x = 200;
      for (const state of statesIn([rows[index]!])) {
        painter.rect(x, y, (states[state] ?? 0) * scale, 14, STATE_COLOURS[state]);
        x += (states[state] ?? 0) * scale;
      }
      painter.text(format(totalOf(states)), x + 6, y + 7, palette.muted, { size: 11 });
    });
    const more = all.length - rows.length;
    if (more > 0) painter.text(`and ${more} less active`, 200, size.height - 14, palette.muted);
  };
  return { size, draw };
}

export function Threads() {
  const { params, hasRange } = useSelection();
  const { pools, named = "" } = useParams();
  const { format, isWall } = useWeights();
  const saved = useContext(SavedContext);
  const answer = useApi<{ threads: Thread[] }>("threads", params);
  const threads = useMemo(
    () => matchingThreads(answer.data?.threads ?? [], named),
    [answer.data, named],
  );
  const rows = useMemo(() => rowsOf(threads, !!pools), [threads, pools]);
  const sheet = () => ({
    columns: [
      "thread_id",
      "pid",
      "tid",
      "name",
      ...STATES.map((state) => `${state}_${isWall ? "ns" : "weight"}`),
    ],
    rows: threads.map(({ thread_id, pid, tid, name, states }) => [
      thread_id,
      pid,
      tid,
      name,
      ...STATES.map((state) => states[state] ?? 0),
    ]),
  });
  const open = (row: Row) =>
    follow(href("flame", { threads: row.threads.map((thread) => thread.thread_id).join() }));
  const note = `${counted(threads.length, "thread")}, the most active first${hasRange ? ", from samples" : ""}.`;
  const tools = (
    <>
      <Toggle
        label="Group pools"
        hint="Add up threads whose names differ only in digits"
        checked={!!pools}
        onChange={(pools) => go({ pools })}
      />
      <input
        type="search"
        placeholder="Name, PID or TID"
        aria-label="Filter threads"
        value={named}
        onInput={(event) => amend({ named: event.currentTarget.value })}
      />
      <SaveMenu title="Threads" picture={() => pictureOf(rows, format)} sheet={sheet} />
    </>
  );
  return (
    <Card
      title="Threads"
      note={answer.data && `${note}${saved ? "" : " Click one for its stacks."}`}
      tools={tools}
    >
      <Await answer={answer}>
        {() =>
          rows.length === 0 ? (
            <Empty title="No thread matches" />
          ) : (
            <Table
              label="Threads"
              columns={columnsOf(rows, !!pools, format)}
              rows={rows}
              visibleRows={12}
              onOpen={saved ? undefined : open}
            />
          )
        }
      </Await>
    </Card>
  );
}
