export interface Example {
  title: string;
  query: string;
  /** Whether only a trace has its rows. */
  trace?: boolean;
  chart?: boolean;
}

export const EXAMPLES: readonly Example[] = [
  {
    title: "The longest waits",
    query: `SELECT ts, dur, thread_id, name AS thread, state, syscall, waker_kind
FROM waits JOIN threads USING (thread_id)
ORDER BY dur DESC LIMIT 100`,
  },
  {
    title: "Time off the CPU, by function",
    chart: true,
    query: `SELECT list_filter(frames, lambda name: NOT ends_with(name, '_[k]'))[-1] AS function,
       sum(weight) AS off_cpu_ns
FROM samples JOIN stacks USING (stack_id)
WHERE state <> 'running'
GROUP BY ALL ORDER BY off_cpu_ns DESC LIMIT 20`,
  },
  {
    title: "Who woke whom",
    query: `-- Short waits are sampled, so add up count rather than rows.
SELECT waker.name AS waker, sleeper.name AS woken, round(sum(count)) AS times
FROM waits JOIN threads sleeper USING (thread_id)
JOIN threads waker ON waker.thread_id = waker_thread_id
GROUP BY ALL ORDER BY times DESC`,
  },
  {
    title: "Waits over time",
    chart: true,
    query: "SELECT ts, dur, state FROM waits",
  },
  {
    title: "System calls that failed",
    trace: true,
    query: `SELECT name, -ret AS errno, count(*) AS calls, sum(dur) AS total_ns
FROM syscalls WHERE ret < 0
GROUP BY ALL ORDER BY calls DESC`,
  },
  {
    title: "System calls a second",
    trace: true,
    chart: true,
    query: `SELECT ts - ts % 50_000_000 AS bin_ts, count(*) * 20 AS calls_per_s, name
FROM syscalls
WHERE name IN (SELECT name FROM syscalls GROUP BY name ORDER BY count(*) DESC LIMIT 5)
GROUP BY ALL`,
  },
  {
    title: "The longest idle gaps",
    trace: true,
    query: "SELECT ts, dur, cpu, syscall, next_syscall\nFROM idle_gaps ORDER BY dur DESC LIMIT 100",
  },
];
