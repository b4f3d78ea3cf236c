-- A place where threads sleep again and again, for 50 ms at most and half their time in all, and do
-- next to nothing in between. A background ticker looks the same and holds up nobody, so the thread
-- must be a main one, be waited for, or wake 400 times a second.
CREATE VIEW sleep_polling_finding AS
WITH sleeps AS (
  SELECT thread_id, stack_id, sum(ns) AS ns, sum(count) AS count, min(path_id) AS path_id
  FROM finding_waits WHERE kind = 'sleep' GROUP BY ALL
),
awaited AS (
  SELECT waker_thread_id AS thread_id, sum(ns) AS awaited_ns FROM finding_waits GROUP BY ALL
),
totals AS (
  SELECT sum(ns) AS ns, sum(count) AS count, arg_max(path_id, ns) AS path_id,
         arg_max(tid, ns) AS tid, count(*) AS threads
  FROM sleeps JOIN finding_threads USING (thread_id) LEFT JOIN awaited USING (thread_id)
  WHERE count >= 10 AND ns / count <= 50e6 AND running_ns <= ns / 5
    AND ns >= (life_ns - runnable_ns - throttled_ns) / 2
    AND (tid = pid OR awaited_ns >= ns / 2 OR ns / count <= 2.5e6)
  GROUP BY stack_id
)
SELECT ns,       -- The time asleep, which is the most that a wake-up in its place could save.
       format('{} slept {:,} times for {:.3g} ms, and did little in between',
              if(threads = 1, '1 thread', threads || ' threads'), count::BIGINT, ns / count / 1e6) AS summary,  -- As in findings.
       path_id,  -- Where they slept.
       ['report', '--tid', tid::VARCHAR, '--state', 'sleeping'] AS command  -- As in findings.
FROM totals;
