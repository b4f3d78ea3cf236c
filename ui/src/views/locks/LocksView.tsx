// Which locks threads waited for. The URL holds the kind of locks (group) and the chosen one (lock).
import { useApi } from "../../api/useApi";
import { counted, formatCount, formatDuration, formatShare } from "../../lib/format";
import { Card, Choice } from "../../parts/Controls";
import { Await, Empty } from "../../parts/Status";
import { type Column, durationColumn, Table } from "../../parts/Table";
import { NoneSelected } from "../../recording/NoneSelected";
import { useRecording, useSelection } from "../../recording/recording";
import { amend, follow, go, href, useParams } from "../../shell/location";
import { WakeTree } from "./WakeTree";

interface Place {
  function: string;
  source: string;
  ns: number;
  threads: number;
  /** Root first. */
  frames: string[];
}

interface Lock {
  lock_id: number | null;
  name: string;
  pid: number | null;
  ns: number;
  count: number;
  estimated: boolean;
  median_ns: number;
  p99_ns: number;
  max_ns: number;
  threads: number;
  unended: number;
  waiters: Place[];
  releasers: Place[] | null;
}

const GROUPS = {
  contended: "Contended locks",
  other: "Other futexes",
  for_work: "Waiting for work",
};
type Group = keyof typeof GROUPS;
type Locks = Record<Group, { ns: number; count: number; locks: Lock[] }>;

const keyOf = (lock: Lock) => String(lock.lock_id ?? "none");

function columnsOf(withPid: boolean): Column<Lock>[] {
  return [
    durationColumn("Waited", (row) => row.ns),
    {
      title: "Lock",
      value: (row) => row.name,
      cell: ({ name, pid, waiters: [waiter] }) => (
        <span title={name}>
          <b>{name.replace(/.*\(anonymous namespace\)::/, "")}</b>
          {withPid && pid !== null && <span class="muted"> pid {pid}</span>}
          {waiter && ` in ${waiter.function}`}
        </span>
      ),
    },
    {
      title: "Waits",
      hint: "~ marks an estimate from sampled short waits",
      numeric: true,
      value: (row) => row.count,
      cell: (row) => `${row.estimated ? "~" : ""}${formatCount(row.count)}`,
    },
    durationColumn("Median", (row) => row.median_ns),
    durationColumn("p99", (row) => row.p99_ns),
    durationColumn("Longest", (row) => row.max_ns),
    { title: "Threads", numeric: true, width: "80px", value: (row) => row.threads },
  ];
}

function Places(props: { title: string; lock: Lock; places: Place[]; none: string }) {
  const { title, lock, places } = props;
  const columns: Column<Place>[] = [
    { title: "Share", numeric: true, width: "72px", cell: (row) => formatShare(row.ns, lock.ns) },
    {
      title: "Stack",
      cell: ({ function: name, frames }) => (
        <span title={[...frames].reverse().join("\n")}>
          <b>{name}</b>
          <span class="muted">
            {frames
              .slice(0, Math.max(frames.lastIndexOf(name), 0))
              .reverse()
              .map((caller) => ` ← ${caller}`)}
          </span>
        </span>
      ),
    },
  ];
  if (places.some((place) => place.source)) {
    columns.push({ title: "Source", width: "150px", cell: (row) => row.source });
  }
  const open = (row: Place) => follow(href("flame", { focus: row.function, idle: true }));
  return (
    <Card title={title}>
      {places.length > 0 ? (
        <Table label={title} columns={columns} rows={places} visibleRows={4} onOpen={open} />
      ) : (
        <p class="nothing muted">{props.none}</p>
      )}
    </Card>
  );
}

function ChosenLock({ lock }: { lock: Lock }) {
  const query = `SELECT ts, dur, thread_id, count FROM waits WHERE lock_id = ${lock.lock_id}`;
  return (
    <>
      <div class="toolbar">
        <h2 class="ellipsis">{lock.name}</h2>
        {lock.unended > 0 && (
          <span class="warning">{counted(lock.unended, "thread")} still waited at the end</span>
        )}
        <span class="spacer" />
        {lock.lock_id !== null && (
          <a class="button primary" href={href("latency", { of: "query", query })}>
            Show its waits
          </a>
        )}
      </div>
      <div class="columns">
        <Places title="Who waited" lock={lock} places={lock.waiters} none="No stack was taken." />
        <Places
          title="Who released it"
          lock={lock}
          places={lock.releasers ?? []}
          none={lock.releasers ? "No thread's stack was taken." : "This recording has no wake-ups."}
        />
      </div>
    </>
  );
}

function AllLocks({ locks }: { locks: Locks }) {
  const { processes, events } = useRecording();
  const params = useParams();
  const filled = (Object.keys(GROUPS) as Group[]).filter((key) => locks[key].count > 0);
  const group = filled.find((key) => key === params.group) ?? filled[0];
  if (!group && !events.some(({ name }) => name === "wall")) {
    return (
      <Empty title="This file does not tell of locks" command="dwell record -- COMMAND">
        It has totals of stacks, which the flame graph shows, and no waits.
      </Empty>
    );
  }
  if (!group)
    return (
      <NoneSelected title="No thread waited for a lock">
        A lock that only spins shows as running time in the flame graph.
      </NoneSelected>
    );
  const { count, locks: rows } = locks[group];
  const chosen = rows.find((row) => keyOf(row) === params.lock) ?? rows[0];
  const options = filled.map(
    (key) => [key, `${GROUPS[key]} · ${formatDuration(locks[key].ns)}`] as const,
  );
  return (
    <>
      <Card
        title="Locks"
        note={
          count > rows.length
            ? `The ${rows.length} longest waited for, of ${formatCount(count)}`
            : "By time waited"
        }
        tools={
          <Choice
            label="Kind"
            value={group}
            options={options}
            onChange={(to) => go({ group: to, lock: undefined })}
          />
        }
      >
        <Table
          label="Locks"
          columns={columnsOf(processes > 1)}
          rows={rows}
          visibleRows={6}
          isSelected={(row) => row === chosen}
          onOpen={(row) => go({ lock: keyOf(row) })}
          onMove={(row) => amend({ lock: keyOf(row) })}
        />
      </Card>
      {chosen && <ChosenLock lock={chosen} />}
      <WakeTree lock={chosen?.lock_id ?? undefined} />
    </>
  );
}

export function LocksView() {
  const answer = useApi<Locks>("locks", useSelection().params);
  return (
    <div class="page">
      <Await answer={answer} label="Adding up the waits for locks">
        {(locks) => <AllLocks locks={locks} />}
      </Await>
    </div>
  );
}
