-- A lock on which its waiters spent a fifth or more of their active time.
CREATE VIEW hot_lock_finding AS
WITH waiters AS (
  SELECT lock_id, thread_id, sum(ns) AS ns, arg_max(path_id, ns) AS path_id
  FROM finding_waits WHERE kind = 'lock' OR syscall = 'flock' GROUP BY ALL
),
totals AS (
  -- A thread that only brushed the lock would water down the share of those that queue for it.
  SELECT lock_id, sum(ns) AS ns, arg_max(path_id, ns) AS path_id, count(*) AS threads,
         sum(ns) / sum(active_ns) FILTER (ns >= active_ns / 100) AS share
  FROM waiters JOIN finding_threads USING (thread_id) GROUP BY ALL
),
names AS (
  SELECT lock_id, address, replace(name, '(anonymous namespace)::', '') AS bare,
         if(length(bare) > 60, '…' || right(bare, 59), bare) AS short_name
  FROM locks
)
SELECT ns,       -- The time waited for it.
       format('{} waited for {}, {:.0f}% of {} active time',
              if(threads = 1, '1 thread', threads || ' threads'),
              coalesce(short_name, printf('the lock at 0x%x', address), 'a lock'), 100 * least(share, 1),
              if(threads = 1, 'its', 'their')) AS summary,  -- As in findings.
       path_id,  -- Where they waited.
       ['locks'] AS command  -- As in findings.
FROM totals LEFT JOIN names USING (lock_id) WHERE share >= 0.2;
