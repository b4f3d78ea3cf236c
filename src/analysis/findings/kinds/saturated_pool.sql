-- Two or more workers that were busy nine tenths of the time, while other threads of their process
-- waited for them again and again. A consumer of the pool's output waits just so, for work. So a
-- client must wait under a function with a name such as submit or future, or have woken a worker
-- of a pool that is mostly off the CPU. Where workers mostly queue for locks, those are the finding.
CREATE VIEW saturated_pool_finding AS
WITH handoffs AS (
  FROM finding_waits WHERE kind = 'condition' OR (kind = 'other' AND lock_id IS NOT NULL)
),
asking AS (
  SELECT stack_id FROM all_stacks SEMI JOIN handoffs USING (stack_id)
  WHERE regexp_matches(array_to_string(list_filter(frames, lambda f: NOT ends_with(f, '_[k]'))[-10:], ' '),
                       '(?i)submit|enqueue|future|(\b|_)(push|put|post)(\b|_)')
),
clients AS (
  SELECT thread_id, pid, tid, sum(ns) AS ns, arg_max(path_id, ns) AS path_id,
         list(waker_thread_id) AS wakers, bool_or(stack_id IN (FROM asking)) AS asks
  FROM handoffs JOIN finding_threads USING (thread_id)
  WHERE stack_id IN (FROM asking) OR thread_id IN (SELECT waker_thread_id FROM handoffs)
  GROUP BY ALL HAVING sum(count) >= 5 AND sum(ns) >= max(life_ns) / 4
),
demand AS (
  SELECT pid, count(*) AS clients, sum(ns) AS ns, arg_max(path_id, ns) AS path_id,
         arg_max(tid, ns) AS tid, bool_or(asks) AS asks
  FROM clients GROUP BY ALL
),
in_jobs AS (
  SELECT thread_id, sum(ns) AS blocked_ns, sum(if(kind = 'lock', ns, 0)) AS locked_ns
  FROM finding_waits WHERE NOT for_work AND (kind = 'lock' OR lock_id IS NULL) GROUP BY ALL
),
pools AS (
  -- Without wakers, threads whose names differ only in a number are taken for a pool.
  SELECT pid, count(*) AS workers, sum(wanted_ns + coalesce(blocked_ns, 0)) / sum(life_ns) AS busy,
         sum(wanted_ns) / sum(life_ns) AS computing,
         sum(coalesce(locked_ns, 0)) / sum(life_ns) AS locked,
         array_to_string(list(tid ORDER BY tid)[:8], ',') AS tids
  FROM finding_threads ANTI JOIN clients USING (thread_id)
  LEFT JOIN in_jobs USING (thread_id), finding_scale
  WHERE tid <> pid AND (NOT has_wakers OR thread_id IN (SELECT unnest(wakers) FROM clients))
  GROUP BY pid, rtrim(name, '0123456789')
)
SELECT ns,       -- The time that the clients waited.
       format('{} workers were {:.0f}% busy while {} waited for them', workers, 100 * least(busy, 1),
              if(clients = 1, '1 thread', clients || ' threads')) AS summary,  -- As in findings.
       path_id,  -- Where the clients waited.
       if(has_wakers, ['why', '--tid', tid::VARCHAR], ['report', '--tid', tids]) AS command  -- As in findings.
FROM demand JOIN pools USING (pid), finding_scale
WHERE workers >= 2 AND busy >= 0.9 AND locked < 0.5 AND (asks OR computing < 0.5)
QUALIFY row_number() OVER (PARTITION BY pid ORDER BY workers DESC, tids) = 1;
