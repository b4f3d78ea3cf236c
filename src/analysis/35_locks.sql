-- A recorded sleep on a futex, or on a lock that has none, such as a file's. Short ones are sampled,
-- so add up `count` and `weight`.
CREATE VIEW lock_waits AS
WITH sleeps AS (
  SELECT waits.*, CASE WHEN waits.syscall = 'flock' THEN 'lock'
                       WHEN kind IN ('lock', 'condition', 'child', 'sleep') THEN kind
                       ELSE 'other' END AS by_stack
  FROM waits LEFT JOIN wait_kinds USING (stack_id)
  WHERE state = 'sleeping' AND (lock_id IS NOT NULL OR by_stack = 'lock')
),
-- A stack may be missing, and a condition wait ends by locking its mutex, which a stripped C library
-- does not show. So a futex is a lock throughout the time in which any stack says so. Outside that
-- time its address may serve something else.
as_lock AS (
  SELECT lock_id, min(ts) AS since, max(ts + dur) AS until
  FROM sleeps WHERE by_stack = 'lock' GROUP BY ALL
)
SELECT ts,               -- As in waits.
       dur,              -- As in waits: until the thread ran again.
       weight,           -- As in waits.
       count,            -- As in waits.
       thread_id,        -- Joins threads.
       lock_id,          -- Joins locks. NULL for a lock that is no futex.
       if(ts < until AND ts + dur > since, 'lock', by_stack) AS kind,  -- lock, condition, child (a join), sleep, or other, such as a semaphore or a program's own use of futexes.
       runqueue_ns,      -- As in waits.
       ended,            -- As in waits.
       stack_id,         -- Joins stacks: where it waited.
       path_id,          -- Joins paths.
       waker_thread_id,  -- Joins threads: who released it. NULL without the bpf backend.
       waker_stack_id,   -- Joins stacks: where that thread did so.
       waker_path_id     -- Joins paths.
FROM sleeps LEFT JOIN as_lock USING (lock_id);

-- All the waits of one kind on one futex. Counts and percentiles allow for sampling.
CREATE VIEW lock_totals AS
WITH ranked AS (
  SELECT *, sum(count) OVER (PARTITION BY lock_id, kind ORDER BY dur)
              / sum(count) OVER (PARTITION BY lock_id, kind) AS rank
  FROM lock_waits
)
SELECT lock_id,  -- Joins locks. NULL for all the locks that are no futex.
       kind,     -- As in lock_waits.
       coalesce(name, printf('0x%x', address), '[no futex]') AS name,  -- The global variable that holds it, or else its address.
       pid,                                            -- As in locks.
       sum(weight)::BIGINT AS ns,                      -- The time waited, summed over threads.
       sum(count) AS count,                            -- The number of waits.
       bool_or(weight > dur) AS estimated,             -- Whether some of them were not sampled.
       min(dur) FILTER (rank >= 0.5) AS median_ns,     -- The median wait.
       min(dur) FILTER (rank >= 0.99) AS p99_ns,       -- The 99th percentile.
       max(dur) AS max_ns,                             -- The longest.
       count(DISTINCT thread_id) AS threads,           -- How many threads waited.
       count(*) FILTER (NOT ended) AS unended          -- How many still did when the recording ended.
FROM ranked LEFT JOIN locks USING (lock_id)
GROUP BY lock_id, kind, locks.name, address, pid;

-- A lock that threads had to wait for: a mutex, a read-write lock or a language's own. Conditions
-- and joins are waits for work, and have no row.
CREATE VIEW contended_locks AS
SELECT lock_id,    -- Joins locks. NULL for all the locks that are no futex.
       name,       -- As in lock_totals.
       pid,        -- As in locks.
       ns,         -- The time waited, summed over threads.
       count,      -- The number of waits.
       median_ns,  -- The median wait.
       p99_ns,     -- The 99th percentile.
       max_ns,     -- The longest.
       threads,    -- How many threads waited.
       unended     -- How many still did when the recording ended.
FROM lock_totals WHERE kind = 'lock';
