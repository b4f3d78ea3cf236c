-- Each open wait, with the time from its last sighting to the end and the state that it was then in.
CREATE TABLE wait_tails AS
SELECT wait.*,
       greatest((SELECT max(try_cast(value AS BIGINT)) FROM meta WHERE key = 'duration_ns')
                - (ts + dur), 0) AS tail,
       CASE WHEN throttled_ns > 0 THEN 'throttled' WHEN runqueue_ns > 0 THEN 'runnable'
            ELSE state END AS tail_state
FROM recording.main.open_waits wait
WHERE ts IS NOT NULL;

CREATE OR REPLACE VIEW wait_rows AS
FROM recording.main.wait_rows
UNION ALL BY NAME
SELECT ts, dur + tail AS dur, dur + tail AS weight, thread_id, state,
       runqueue_ns + if(runqueue_ns > 0, tail, 0) AS runqueue_ns,
       throttled_ns + if(throttled_ns > 0, tail, 0) AS throttled_ns,
       syscall, lock_id, path_id, false AS ended
FROM wait_tails;

CREATE OR REPLACE VIEW threads AS
SELECT thread.* REPLACE (end_ts + coalesce(tail, 0) AS end_ts)
FROM recording.main.threads thread LEFT JOIN wait_tails USING (thread_id);

CREATE OR REPLACE VIEW thread_time AS
SELECT thread_id, tid, state, sum(ns)::BIGINT AS ns
FROM (FROM recording.main.thread_time
      UNION ALL
      SELECT thread_id, tid, tail_state, tail
      FROM wait_tails JOIN recording.main.threads USING (thread_id) WHERE tail > 0)
GROUP BY ALL;
