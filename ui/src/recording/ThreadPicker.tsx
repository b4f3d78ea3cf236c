import { useMemo, useState } from "preact/hooks";
import { useApi } from "../api/useApi";
import { formatCount } from "../lib/format";
import { Await } from "../parts/Status";
import { type Column, Table } from "../parts/Table";
import { go, useParams } from "../shell/location";
import { type Thread, useSelection, useWeights } from "./recording";

/** Those whose name contains the text, or whose pid or tid it is. */
export function matchingThreads(threads: readonly Thread[], text: string): Thread[] {
  const wanted = text.trim().toLowerCase();
  return threads.filter(
    ({ name, pid, tid }) =>
      name.toLowerCase().includes(wanted) || wanted === `${pid}` || wanted === `${tid}`,
  );
}

export function ThreadPicker() {
  const answer = useApi<{ threads: Thread[] }>("threads", { event: useParams().event });
  const { format } = useWeights();
  const chosen = new Set(useSelection().threads);
  const [filter, setFilter] = useState("");
  const rows = useMemo(
    () => matchingThreads(answer.data?.threads ?? [], filter),
    [answer.data, filter],
  );
  const toggle = ({ thread_id }: Thread) => {
    if (!chosen.delete(thread_id)) chosen.add(thread_id);
    go({ threads: [...chosen].join() });
  };
  const selectShown = () => go({ threads: filter && rows.map((row) => row.thread_id).join() });
  const columns: Column<Thread>[] = [
    { title: "", width: "26px", cell: (row) => (chosen.has(row.thread_id) ? "✓" : "") },
    { title: "Thread", value: (row) => row.name },
    { title: "PID", numeric: true, width: "76px", value: (row) => row.pid },
    { title: "TID", numeric: true, width: "76px", value: (row) => row.tid },
    {
      title: "Running",
      numeric: true,
      value: (row) => row.states.running ?? 0,
      cell: (row) => format(row.states.running ?? 0),
    },
  ];
  return (
    <div class="thread-picker">
      <div class="toolbar">
        <input
          type="search"
          class="spacer"
          placeholder="Name, PID or TID"
          aria-label="Find threads"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && rows.length > 0 && selectShown()}
        />
        <button disabled={rows.length === 0} onClick={selectShown}>
          {filter ? `Select these ${formatCount(rows.length)}` : "Select all"}
        </button>
      </div>
      <Await answer={answer}>
        {() => (
          <Table
            label="Threads to select"
            columns={columns}
            rows={rows}
            visibleRows={12}
            isSelected={(row) => chosen.has(row.thread_id)}
            onOpen={toggle}
          />
        )}
      </Await>
    </div>
  );
}
