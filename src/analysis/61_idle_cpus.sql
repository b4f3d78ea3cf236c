-- What idle_stretches takes for one. The options of `idle` replace this view, and so may a query.
CREATE VIEW idle_limits AS
SELECT cpus,  -- How many the machine has.
       greatest((cpus - 1) // 2, least(cpus - 1, 1)) AS most_busy,  -- Fewer than half of them; of two, one.
       2000000::BIGINT AS blip_ns  -- More may be busy for this long without ending a stretch.
FROM (SELECT max(try_cast(value AS BIGINT)) AS cpus FROM meta WHERE key = 'cpus');

-- A stretch of a trace in which most CPUs stood idle.
CREATE VIEW idle_stretches AS
WITH slices AS (
  -- Slices of half a blip that are mostly quiet. A machine that is only ever quiet for
  -- microseconds has none, and the windows below have at most one row a slice to sort.
  SELECT min(ts) AS first, max(ts + dur) AS last, sum(dur) AS quiet, blip_ns
  FROM cpu_busy, idle_limits WHERE busy_cpus <= most_busy
  GROUP BY ts // greatest(blip_ns // 2, 1), blip_ns HAVING quiet >= blip_ns // 4
),
marked AS (
  -- What is as long as the quiet beside it is no blip, however short.
  SELECT first, last, first - lag(last) OVER in_time
           > least(blip_ns, greatest(quiet, lag(quiet) OVER in_time)) AS apart
  FROM slices WINDOW in_time AS (ORDER BY first)
),
joined AS (
  SELECT min(first) AS first, max(last) AS last
  FROM (SELECT *, count(*) FILTER (apart) OVER (ORDER BY first) AS run FROM marked) GROUP BY run
),
clipped AS (
  SELECT greatest(first, ts) AS start, least(last, ts + dur) - start AS length
  FROM joined JOIN time_windows ON first < ts + dur AND last > ts
)
SELECT row_number() OVER (ORDER BY length DESC, start) AS stretch_id,  -- 1 for the longest.
       start AS ts,   -- Where it begins.
       length AS dur  -- Its length, blips included.
FROM clipped;

-- What recorded threads ran, or were ready to run, during a stretch of idle CPUs.
CREATE VIEW idle_activity AS
WITH stretches AS (SELECT stretch_id AS period_id, ts, dur FROM idle_stretches)
SELECT period_id AS stretch_id,  -- Joins idle_stretches.
       thread_id,                -- Joins threads.
       state,                    -- `running`, `runnable` or `throttled`.
       path_id,                  -- Joins paths. NULL if no sample fell in that time.
       ns                        -- Exact for a thread and state; shared among paths by their samples.
FROM activity_during(stretches, false) SEMI JOIN threads USING (thread_id);

-- A CPU's idle time during a stretch, put down to the recorded thread that last left it. Other
-- tasks, kernel threads and the recorder itself only borrow a CPU, and are passed over.
CREATE VIEW idle_causes AS
WITH stretches AS (SELECT stretch_id AS period_id, ts, dur FROM idle_stretches),
owners AS (
  SELECT thread_id, start_ts FROM threads
  WHERE thread_id NOT IN (SELECT thread_id FROM wait_rows JOIN all_paths USING (path_id)
                          JOIN all_stacks USING (stack_id) GROUP BY ALL
                          HAVING bool_and(starts_with(frames[1], 'ret_from_fork')))
    AND pid NOT IN (SELECT pid FROM all_threads, meta
                    WHERE name = 'dwell' AND key = 'target' AND value = 'the whole machine')
),
whole_gaps AS NOT MATERIALIZED (
  SELECT gap.ts, gap.dur, cpu, last_thread_id, last_name_id, wait.path_id
  FROM idle_rows gap LEFT JOIN wait_rows wait ON wait.thread_id = last_thread_id AND wait.ts = gap.ts
),
gaps AS (
  SELECT period_id, cpu, thread_id, last_name_id AS name_id, path_id, max(ts + dur) AS gap_end, sum(ns) AS ns
  FROM rows_during(whole_gaps, stretches) LEFT JOIN owners ON thread_id = last_thread_id
  GROUP BY 1, 2, 3, 4, 5, if(thread_id IS NULL, (ts + dur) >> 20, 0)
),
departures AS (
  -- Only the last from a CPU in each millisecond, which leaves few enough to sort. A thread that
  -- was found asleep has no running span to end.
  SELECT cpu, max(left_ts) AS left_ts, arg_max(thread_id, left_ts) AS thread_id
  FROM (SELECT cpu, thread_id, if(state = 'running', ts + dur, ts) AS left_ts
        FROM span_rows JOIN owners USING (thread_id)
        WHERE state = 'running' OR (ts = start_ts AND state NOT IN ('runnable', 'throttled', 'unknown')))
  GROUP BY cpu, left_ts >> 20
),
borrowed AS (
  -- An ASOF join would do, but where DuckDB guesses that the gaps are few it compares all pairs.
  SELECT period_id, cpu, departure.thread_id, departure.left_ts, sum(ns) AS ns
  FROM (SELECT period_id, cpu, ns,
               last_value(own IGNORE NULLS) OVER (PARTITION BY cpu ORDER BY moment ROWS UNBOUNDED PRECEDING) AS departure
        FROM (SELECT period_id, cpu, ns, 2 * gap_end AS moment FROM gaps WHERE thread_id IS NULL
              UNION ALL BY NAME
              SELECT cpu, 2 * left_ts + 1 AS moment, struct_pack(thread_id, left_ts) AS own FROM departures))
  WHERE period_id IS NOT NULL GROUP BY ALL
),
calls AS (
  SELECT call.thread_id, left_ts, arg_max(name_id, ts) AS name_id
  FROM syscall_rows call
  JOIN (SELECT DISTINCT thread_id, left_ts, unnest(overlap_keys(left_ts, 0)) AS key FROM borrowed) moment
    ON moment.thread_id = call.thread_id AND key = overlap_key(ts, dur)
  WHERE (off_cpu_ns > 0 OR ret IS NULL) AND left_ts - ts BETWEEN 0 AND dur GROUP BY ALL
),
causes AS (
  SELECT period_id, cpu, thread_id, name_id, path_id, ns FROM gaps WHERE thread_id IS NOT NULL
  UNION ALL
  SELECT period_id, cpu, thread_id, name_id, path_id, ns
  FROM borrowed LEFT JOIN calls USING (thread_id, left_ts)
  LEFT JOIN (SELECT thread_id, ts AS left_ts, path_id FROM wait_rows) USING (thread_id, left_ts)
),
habits AS (
  SELECT thread_id, syscall, arg_max(path_id, weight) AS path_id
  FROM wait_rows WHERE state <> 'runnable' GROUP BY ALL
),
states AS (SELECT path_id, arg_max(state, weight) AS state FROM wait_rows GROUP BY ALL)
SELECT period_id AS stretch_id,  -- Joins idle_stretches.
       cpu::INTEGER AS cpu,      -- The CPU.
       cause.thread_id,          -- Joins threads. NULL if none had run there yet.
       names.name AS syscall,    -- The call that the thread was in, if any.
       states.state,             -- That of the heaviest wait on its path.
       states.path_id,           -- Joins paths. If that wait was not sampled, that of the thread's heaviest wait in the same call.
       sum(ns)::BIGINT AS ns     -- The idle time.
FROM causes cause
LEFT JOIN syscall_names names USING (name_id)
LEFT JOIN habits habit ON habit.thread_id = cause.thread_id AND habit.syscall = names.name
LEFT JOIN states ON states.path_id = coalesce(cause.path_id, habit.path_id)
GROUP BY ALL;
