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
),
-- A lock that is no futex has no address, but the way to it tells its sort.
sorts AS (
  SELECT path_id,
         CASE WHEN list_has_any(frames, ['XactLockTableWait', 'LockTuple']) THEN 'a row lock'
              WHEN 'LockRelationOid' IN frames THEN 'a table lock' END AS sort
  FROM (SELECT path_id, stack_id FROM finding_waits WHERE kind = 'lock' AND lock_id IS NULL GROUP BY ALL)
  JOIN all_stacks USING (stack_id)
)
SELECT ns,       -- The time waited for it.
       format('{} waited for {}, {:.0f}% of {} active time',
              if(threads = 1, '1 thread', threads || ' threads'),
              coalesce(short_name, printf('the lock at 0x%x', address), sort, 'a lock'),
              100 * least(share, 1),
              if(threads = 1, 'its', 'their')) AS summary,  -- As in findings.
       path_id,  -- Where they waited.
       ['locks'] AS command  -- As in findings.
FROM totals LEFT JOIN names USING (lock_id) LEFT JOIN sorts USING (path_id) WHERE share >= 0.2;
