// What threads did while something stood idle.
import type { Period } from "../../chart/levels";
import { formatTime } from "../../lib/format";
import { type State, STATE_COLOURS } from "../../lib/states";
import { Card, Swatch } from "../../parts/Controls";
import { type Column, Table } from "../../parts/Table";
import { follow, href } from "../../shell/location";

export interface Activity {
  ns: number;
  cpus?: number;
  state: State | null;
  syscall: string | null;
  threads: number;
  thread_names: string | null;
  /** The program's own functions, root first. */
  frames: string[];
}

export const rangeOf = ({ ts, dur }: Period) => ({ from: ts, to: ts + dur });

export const momentOf = (ts: number): string => formatTime(ts, ts < 1e9 ? 1e5 : 1e6);

/** Its innermost function, or else its call. */
export const placeOf = (activity?: Activity): string =>
  activity?.frames.at(-1) ?? activity?.syscall ?? "";

function Place({ activity: { state, syscall, frames, threads } }: { activity: Activity }) {
  const [innermost, ...callers] = [...frames].reverse();
  if (threads === 0) return <span class="muted">No recorded thread had run there</span>;
  return (
    <span title={[state, syscall, innermost, ...callers].filter(Boolean).join("\n")}>
      {state && <Swatch colour={STATE_COLOURS[state]} />} {syscall && `${syscall} in `}
      {innermost ? <b>{innermost}</b> : <span class="muted">an unsampled place</span>}
      <span class="muted">{callers.map((name) => ` ← ${name}`)}</span>
    </span>
  );
}

interface ActivitiesProps {
  title: string;
  note?: string;
  activities: readonly Activity[];
  /** The first column: how much of it there was. */
  amount: Column<Activity>;
  /** A row opens the stacks of this time. */
  period: Period;
  /** Said in place of an empty table. */
  none: string;
}

export function Activities({ title, note, activities, amount, period, none }: ActivitiesProps) {
  const columns: Column<Activity>[] = [
    { numeric: true, width: "72px", ...amount },
    { title: "Call and stack", cell: (activity) => <Place activity={activity} /> },
    { title: "Threads", width: "150px", value: (activity) => activity.thread_names },
  ];
  const open = ({ frames }: Activity) =>
    follow(href("flame", { ...rangeOf(period), focus: frames.at(-1), idle: true }));
  return (
    <Card title={title} note={note}>
      {activities.length === 0 ? (
        <p class="nothing muted">{none}</p>
      ) : (
        <Table label={title} columns={columns} rows={activities} visibleRows={5} onOpen={open} />
      )}
    </Card>
  );
}
