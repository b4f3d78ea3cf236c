-- The selected sleeps, summed for the findings.
CREATE VIEW finding_waits AS
SELECT thread_id,        -- Joins threads.
       stack_id,         -- Joins stacks.
       path_id,          -- Joins paths: one of those with that stack.
       sums.syscall,     -- As in waits.
       lock_id,          -- Joins locks.
       waker_thread_id,  -- Joins threads.
       coalesce(kind, 'other') AS kind,        -- As in wait_kinds.
       coalesce(for_work, false) AS for_work,  -- As in wait_kinds.
       ns,               -- Their time asleep. The wait for a CPU that follows has another cause.
       count             -- The number of waits.
FROM (SELECT thread_id, stack_id, syscall, lock_id, waker_thread_id, min(path_id) AS path_id,
             sum(weight * (1 - coalesce(runqueue_ns, 0) / greatest(dur, 1)))::BIGINT AS ns,
             sum(count) AS count
      FROM waits WHERE state IN ('sleeping', 'blocked', 'iowait') GROUP BY ALL) sums
LEFT JOIN wait_kinds USING (stack_id);

-- A selected thread's time, against which the findings judge what it lost.
CREATE VIEW finding_threads AS
WITH times AS (
  SELECT thread_id, sum(ns)::BIGINT AS life_ns,
         sum(if(state = 'running', ns, 0))::BIGINT AS running_ns,
         sum(if(state = 'runnable', ns, 0))::BIGINT AS runnable_ns,
         sum(if(state = 'throttled', ns, 0))::BIGINT AS throttled_ns
  FROM thread_time GROUP BY ALL
),
idle AS (SELECT thread_id, sum(ns)::BIGINT AS ns FROM finding_waits WHERE for_work GROUP BY ALL)
SELECT thread_id,     -- Joins threads.
       pid,           -- As in threads.
       tid,           -- As in threads.
       name,          -- As in threads.
       life_ns,       -- All its selected time.
       running_ns,    -- As in thread_time.
       runnable_ns,   -- As in thread_time.
       throttled_ns,  -- As in thread_time.
       running_ns + runnable_ns + throttled_ns AS wanted_ns,  -- The time in which it had or wanted a CPU.
       greatest(life_ns - coalesce(idle.ns, 0), wanted_ns, 1) AS active_ns  -- Its time less its waits for work.
FROM times JOIN threads USING (thread_id) LEFT JOIN idle USING (thread_id);

-- What the findings need to know of the recording as a whole. It has one row.
CREATE VIEW finding_scale AS
SELECT max(life_ns) AS wall_ns,  -- The longest selected time of any thread.
       greatest((wall_ns - max(runnable_ns + throttled_ns)) // 10, 50000000) AS least_ns,  -- A smaller loss is no finding.
       if(EXISTS (FROM meta WHERE key = 'source_format'),
          EXISTS (FROM wait_rows WHERE waker_kind IS NOT NULL),
          NOT EXISTS (FROM meta WHERE key = 'backend' AND value IN ('perf', 'proc'))) AS has_wakers  -- Whether its source sees wake-ups.
FROM finding_threads;
