-- A stack at which a thread merely waited for work; `report` folds these into one line. The thread
-- spends nine tenths of its time in waits for work, or half of it either on children or as one of a
-- pool that waits on a condition at one stack. Nothing is idle where next to nothing else happens,
-- since the waits are then the answer; nor is a main thread, unless it waits for children, where the
-- rest only sleep. In an imported trace without stacks, any sleep of 10 ms or more but a timed one
-- may be a wait for work, and so may any of the kernel's housekeeping threads'.
CREATE VIEW idle_waits AS
WITH unseen AS (
  SELECT stack_id FROM all_stacks
  WHERE frames[1] = '[no stack]' AND EXISTS (FROM meta WHERE key = 'switches')
),
housekeepers AS (
  SELECT thread_id FROM threads WHERE regexp_matches(name, '^(ksoftirqd/|kworker/|migration/|rcu_)')
),
places AS (
  SELECT thread_id, stack_id, kind, for_work, ns,
         kind = 'condition' AND count(*) OVER (PARTITION BY pid, stack_id) > 1 AS in_pool
  FROM (SELECT thread_id, stack_id, kind, sum(weight) AS ns,
               bool_or(for_work) OR (kind = 'other' AND (thread_id IN (FROM housekeepers)
                 OR sum(weight * (wait_dur >= 1e7)::INTEGER) >= sum(weight) * 0.9)) AS for_work
        FROM samples JOIN wait_kinds USING (stack_id)
        WHERE state = 'sleeping' AND event = 'wall'
          AND (for_work OR kind = 'sleep' OR stack_id IN (FROM unseen))
        GROUP BY thread_id, stack_id, kind)
  JOIN threads USING (thread_id)
),
lives AS (
  SELECT thread_id, pid = tid AS main, life,
         sum(if(for_work, ns, 0)) AS awaiting,
         sum(if(in_pool, ns, 0)) AS pooled,
         sum(if(kind = 'sleep', ns, 0)) AS asleep
  FROM (SELECT thread_id, sum(ns) AS life FROM thread_time GROUP BY ALL)
  JOIN threads USING (thread_id)
  LEFT JOIN places USING (thread_id)
  GROUP BY ALL
),
whole AS (
  SELECT count(*) > 1 AND sum(life - awaiting) >= max(life) / 10 AS eventful,
         sum(life - awaiting - asleep) >= max(life) / 10 AS busy
  FROM lives
)
SELECT thread_id,  -- Joins threads.
       stack_id,   -- Joins stacks.
       kind,       -- As in wait_kinds.
       ns          -- The thread's time asleep there.
FROM places JOIN lives USING (thread_id), whole
WHERE for_work AND eventful
  AND (awaiting >= life * 0.9
       OR (in_pool AND pooled >= life * 0.5)
       OR (kind = 'child' AND awaiting >= life * 0.5))
  AND (busy OR NOT main OR kind = 'child');
