-- A request that `io` looks at. Its filters, and its --start and --end, replace this view.
CREATE VIEW io_requests AS
SELECT ts,                 -- When it was handed to the device; clipped to time_windows.
       dur,                -- How long it was in flight; clipped likewise.
       dur AS latency_ns,  -- Not clipped. NULL if it completed outside time_windows.
       queue_ns,           -- As in block_io.
       device,             -- As in block_io.
       op,                 -- As in block_io.
       thread_id,          -- As in block_io.
       if(op = 'discard', 0, bytes) AS bytes  -- The data that it moved; 0 where latency_ns is NULL.
FROM block_rows;

-- A stretch with a constant number of requests in flight, from a device's first request to its last.
CREATE VIEW io_depth AS
WITH edges AS (
  SELECT device, ts, 1 AS change FROM io_requests
  UNION ALL
  SELECT device, ts + dur, -1 FROM io_requests
)
SELECT device,                                     -- As in block_io.
       ts,                                         -- Where it begins.
       lead(ts) OVER in_time - ts AS dur,          -- Its length.
       (sum(change) OVER in_time)::INTEGER AS depth  -- The requests in flight.
FROM edges
WINDOW in_time AS (PARTITION BY device ORDER BY ts ROWS UNBOUNDED PRECEDING) QUALIFY dur > 0;

-- A device's requests, summed up.
CREATE VIEW io_devices AS
WITH requests AS (
  SELECT device, count(latency_ns) AS requests, sum(bytes)::BIGINT AS bytes FROM io_requests GROUP BY ALL
),
depths AS (
  SELECT device, sum(if(depth > 0, dur, 0))::BIGINT AS busy_ns, sum(dur::DOUBLE * depth) AS area,
         max(depth) AS max_depth, count(*) FILTER (depth = 0) AS gaps,
         quantile_disc(dur, 0.5) FILTER (depth = 0) AS median_gap
  FROM io_depth GROUP BY ALL
)
SELECT device,    -- As in block_io.
       requests,  -- How many completed.
       bytes,     -- Their sizes, added up.
       coalesce(busy_ns, 0) AS busy_ns,  -- The time with at least one in flight.
       coalesce(busy_ns / (SELECT sum(dur) FROM time_windows), 0) AS utilisation,  -- Its share of the time, from 0 to 1.
       coalesce(area / busy_ns, 0) AS mean_depth,  -- Requests in flight while the device was busy.
       coalesce(max_depth, 0) AS max_depth,        -- The most at once.
       if(2 * gaps + 1 >= requests, coalesce(median_gap, 0), 0) AS usual_gap_ns  -- The median gap; 0 if most requests follow none.
FROM requests LEFT JOIN depths USING (device);

-- A device with nothing to do, between two requests.
CREATE VIEW io_gaps AS
SELECT device,   -- As in block_io.
       gap.ts,   -- When the last request completed.
       gap.dur,  -- Until the next was handed over.
       gap.dur >= greatest(5 * usual_gap_ns, 1000000) AS irregular  -- At least five times the usual gap, and 1 ms.
FROM (FROM io_depth WHERE depth = 0) gap
JOIN io_devices USING (device)
ASOF JOIN time_windows within ON gap.ts >= within.ts
WHERE gap.ts + gap.dur <= within.ts + within.dur;

-- What a device's writers did during an irregular gap. They are the threads that submitted its
-- requests or, if the kernel submitted them all, those that were sampled in a call to write or sync.
CREATE VIEW io_gap_activity AS
WITH gaps AS MATERIALIZED (SELECT row_number() OVER () AS period_id, * FROM io_gaps WHERE irregular),
submitters AS (SELECT DISTINCT device, thread_id FROM io_requests),
writers AS (
  FROM submitters
  UNION ALL
  FROM (SELECT device FROM submitters GROUP BY ALL HAVING count(thread_id) = 0),
       (SELECT DISTINCT thread_id FROM syscall_stacks SEMI JOIN
          (FROM syscall_names WHERE regexp_matches(name, '^p?write|sync')) USING (name_id))
)
SELECT device,              -- Joins io_gaps, with ts.
       ts,                  -- That of the gap.
       thread_id,           -- Joins threads.
       state,               -- What the thread was doing.
       syscall,             -- The call that it waited in, if any.
       path_id,             -- Joins paths. NULL if no sample fell in that time.
       ns                   -- Exact for a thread and state; shared among paths by their samples.
FROM activity_during(gaps, true)
JOIN gaps USING (period_id)
JOIN writers USING (device, thread_id)
LEFT JOIN (SELECT path_id, state, any_value(syscall) AS syscall FROM wait_rows
           WHERE state <> 'runnable' GROUP BY ALL) USING (path_id, state);

-- A value of a hit of a tracepoint: a field, or else its `tid` or `cpu`.
CREATE MACRO hit_value(fields, tid, cpu, field) AS
  coalesce(fields ->> field, CASE field WHEN 'tid' THEN tid::VARCHAR WHEN 'cpu' THEN cpu::VARCHAR END);

-- The hits of two tracepoints, paired where an end is the next hit after a start with the same key.
-- One that is left over has a row too, in which ts or end_ts is NULL.
CREATE MACRO event_pairs(start_name, end_name, start_fields, end_fields, bytes_field := '') AS TABLE
WITH hits AS (
  SELECT ts, thread_id, subsystem || ':' || name = start_name AS starts,
         list_transform(if(starts, start_fields, end_fields),
                        lambda field: hit_value(fields, tid, cpu, field)) AS key,
         try_cast(fields ->> bytes_field AS BIGINT) AS bytes
  FROM events WHERE subsystem || ':' || name IN (start_name, end_name)
),
paired AS (
  SELECT *, list_count(key) = len(key)
              AND coalesce(if(starts, NOT lead(starts) OVER by_key, lag(starts) OVER by_key), false) AS matched,
         lead(ts) OVER by_key AS next_ts, lead(bytes) OVER by_key AS next_bytes
  FROM hits WINDOW by_key AS (PARTITION BY key ORDER BY ts, starts)
)
SELECT if(starts, paired.ts, NULL) AS ts,
       CASE WHEN NOT starts THEN paired.ts WHEN matched THEN next_ts END AS end_ts,
       key, coalesce(bytes, if(matched, next_bytes, NULL)) AS bytes, thread_id
FROM paired WHERE starts OR NOT matched;
