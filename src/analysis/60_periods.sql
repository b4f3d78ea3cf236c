-- The time that `idle` and `io` look at: all of it, or what their --from, --to and --intervals leave.
CREATE VIEW time_windows AS
SELECT 0::BIGINT AS ts,  -- Where it begins.
       coalesce((SELECT try_cast(value AS BIGINT) FROM meta WHERE key = 'duration_ns'),
                max(end_ts), 0) AS dur  -- Its length.
FROM all_threads;

-- A join on overlap sorts both sides, which takes seconds for millions of rows. These two make it
-- a hash join: if a row overlaps a period, the row's one key is among the period's keys. A key is
-- a cell of time, in the finest of four grids whose cells are longer than the row.
CREATE MACRO overlap_key(ts, dur) AS
  CASE WHEN dur < 1 << 22 THEN (ts >> 22) * 4
       WHEN dur < 1 << 26 THEN (ts >> 26) * 4 + 1
       WHEN dur < 1 << 30 THEN (ts >> 30) * 4 + 2
       ELSE 3 END;
CREATE MACRO overlap_keys(ts, dur) AS
  list_concat(range((ts >> 22) * 4 - 4, ((ts + dur) >> 22) * 4 + 1, 4),
              range((ts >> 26) * 4 - 3, ((ts + dur) >> 26) * 4 + 2, 4),
              range((ts >> 30) * 4 - 2, ((ts + dur) >> 30) * 4 + 3, 4), [3]);

-- Each row of one relation with each period of another that it overlaps, and the `ns` that they
-- share. Both have ts and dur; the periods are the fewer, and have a period_id.
CREATE MACRO rows_during(rows_name, periods_name) AS TABLE
SELECT item.*, period_id, least(item.ts + item.dur, period_end) - greatest(item.ts, period_ts) AS ns
FROM query_table(rows_name) item
JOIN (SELECT period_id, ts AS period_ts, ts + dur AS period_end,
             unnest(overlap_keys(ts, dur)) AS period_key FROM query_table(periods_name))
  ON period_key = overlap_key(item.ts, item.dur)
WHERE least(item.ts + item.dur, period_end) > greatest(item.ts, period_ts);

-- Threads' time within each period, by state. A state's time is exact, and is shared among stacks
-- as its samples in that period are.
CREATE MACRO activity_during(periods_name, with_sleeps) AS TABLE
WITH some_spans AS NOT MATERIALIZED (
  SELECT ts, dur, thread_id, state FROM span_rows
  WHERE with_sleeps OR state IN ('running', 'runnable', 'throttled')
),
some_samples AS NOT MATERIALIZED (
  SELECT ts, greatest(dur, 1) AS dur, thread_id, state, weight, path_id FROM all_samples
  WHERE event = 'wall' AND weight > 0
),
exact AS (
  SELECT period_id, thread_id, state, sum(ns) AS ns
  FROM rows_during(some_spans, periods_name) GROUP BY ALL
),
sampled AS (
  SELECT period_id, thread_id, state, path_id, sum(weight * (ns / dur)) AS weight
  FROM rows_during(some_samples, periods_name) GROUP BY ALL
)
SELECT period_id, thread_id, state::VARCHAR AS state, path_id,
       (ns * coalesce(weight / sum(weight) OVER (PARTITION BY period_id, thread_id, state), 1))::BIGINT AS ns
FROM (SELECT * REPLACE (state::VARCHAR AS state) FROM exact)
LEFT JOIN sampled USING (period_id, thread_id, state);
