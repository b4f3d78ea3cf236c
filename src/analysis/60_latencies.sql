-- The time from the start of a span to the thread's next span that is not on a run queue, in a trace.
-- The two views below are made of it, since a stay on run queues may be several spans.
CREATE VIEW span_steps AS
WITH marks AS (
  SELECT thread_id, ts, dur, state FROM span_rows WHERE state NOT IN ('runnable', 'throttled')
  UNION ALL
  -- The nanosecond before a thread's life, and the end of it, which has no dur.
  SELECT thread_id, unnest([start_ts - 1, end_ts]), unnest([1, NULL]), NULL FROM all_threads
),
-- Sorting and then streaming takes half as long as a window for each thread.
pairs AS (SELECT *, lead(ts) OVER () AS next_ts FROM (FROM marks ORDER BY thread_id, ts)),
-- Asked with IN, since for a join DuckDB would put the far larger side into its hash table.
held AS (SELECT hash(thread_id, ts) FROM span_rows WHERE state = 'throttled')
SELECT thread_id,              -- Joins threads.
       ts,                     -- Where the span begins.
       state,                  -- As in spans. NULL for the nanosecond before the thread's start.
       ts + dur AS queued_ts,  -- Where it ends, and the thread is on a run queue.
       if(hash(thread_id, ts + dur) IN (FROM held), cast_to_type('throttled', state),
          cast_to_type('runnable', state)) AS queued_state,  -- Its state then.
       next_ts                 -- Where that ends; queued_ts if the thread was not queued.
FROM pairs WHERE dur IS NOT NULL;

-- A thread's stay on run queues, in a trace. It is one row however often the thread was moved from
-- one CPU's queue to another's.
CREATE VIEW queue_stays AS
SELECT queued_ts AS ts,             -- When it was woken or preempted.
       next_ts - queued_ts AS dur,  -- Until it ran.
       thread_id,                   -- Joins threads.
       queued_state AS state        -- `runnable` or `throttled`.
FROM span_steps WHERE next_ts > queued_ts;

-- Every wait of a trace, from switch-out to switch-in, where `waits` has a sample of the short ones.
CREATE VIEW traced_waits AS
SELECT if(slept, ts, queued_ts) AS ts,             -- As in waits.
       next_ts - if(slept, ts, queued_ts) AS dur,  -- As in waits.
       thread_id,                                  -- Joins threads.
       if(slept, state, queued_state) AS state     -- As in waits.
FROM (SELECT *, state IN ('sleeping', 'blocked', 'iowait', 'stopped') AS slept FROM span_steps)
WHERE slept OR next_ts > queued_ts;

-- The run-queue part of a recorded wait. Add up `count`, never rows.
CREATE VIEW sampled_queue_stays AS
SELECT ts + dur - runqueue_ns AS ts,                          -- When it was woken or preempted.
       runqueue_ns AS dur,                                    -- Until it ran.
       thread_id,                                             -- Joins threads.
       if(throttled_ns > 0, 'throttled', 'runnable') AS state,  -- As in queue_stays.
       count                                                  -- The number of stays that it stands for.
FROM all_waits WHERE runqueue_ns > 0;
