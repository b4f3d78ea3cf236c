-- A futex call in a trace, and how it ended.
CREATE VIEW futex_calls AS
WITH operations AS (
  -- The low seven bits are the operation, and the others are flags.
  SELECT call.*, arg0, arg2,
         CASE WHEN name IN ('futex', 'futex_time64', 'restart_syscall') THEN coalesce(
                ['wait', 'wake', 'fd', 'requeue', 'cmp_requeue', 'wake_op', 'lock_pi', 'unlock_pi',
                 'trylock_pi', 'wait_bitset', 'wake_bitset', 'wait_requeue_pi', 'cmp_requeue_pi',
                 'lock_pi2'][(arg1 % 128)::INTEGER + 1], 'unknown')
              ELSE name END AS operation
  FROM syscall_rows call JOIN syscall_names USING (name_id) JOIN syscall_args USING (args_id)
  WHERE name LIKE 'futex%' OR (name = 'restart_syscall' AND lock_id IS NOT NULL)
),
counts AS (
  SELECT *, CASE WHEN ret < 0 OR ret IS NULL THEN NULL
                 WHEN operation IN ('wake', 'wake_bitset', 'wake_op', 'futex_wake') THEN ret
                 -- The result includes those that were only moved.
                 WHEN operation IN ('requeue', 'cmp_requeue')
                   THEN least(ret, (arg2 % 4294967296)::BIGINT) END AS counted
  FROM operations
)
SELECT ts,         -- As in syscalls.
       dur,        -- As in syscalls.
       thread_id,  -- Joins threads.
       tid,        -- As in threads.
       operation,  -- As in futex(2), such as wait_bitset or unlock_pi. A newer call goes by its name, such as futex_waitv.
       if(lock_id IS NULL, NULL, arg0) AS address,  -- Of the futex. NULL if it was passed through memory.
       lock_id,    -- Joins locks.
       CASE
         WHEN ret IS NULL THEN 'unfinished'
         WHEN ret = -110 THEN 'timeout'
         WHEN ret = -4 OR ret BETWEEN -516 AND -512 THEN 'signal'
         WHEN ret < 0 THEN coalesce(error, 'errno ' || -ret)
         WHEN woken IS NULL THEN if(operation LIKE '%lock_pi%', 'locked', 'woken')
         WHEN counted <> woken THEN 'mismatch'
         ELSE if(woken > 0, 'woke', 'nobody')
       END AS outcome,  -- Of a wait: woken, locked (with priority inheritance), timeout or signal. Of a wake: woke, nobody, or mismatch if counted and found differ. Of either: unfinished, or an error such as EAGAIN.
       ret,        -- As in syscalls.
       counted,    -- The threads that a wake call woke, by its result. NULL if that does not tell.
       woken AS found  -- The threads that the trace shows it to wake. NULL for a wait.
FROM counts JOIN all_threads USING (thread_id) LEFT JOIN errno_names ON errno = -ret;

-- The wakes of one thread by another, in a trace: the wake tree with its repeats folded. An edge
-- hangs under the older edge that most often led to it, so the rows form trees and never a loop.
CREATE VIEW wake_edges AS
WITH groups AS (
  SELECT wake.waker_thread_id AS waker, wake.woken_thread_id AS woken, wake.lock_id,
         parent.waker_thread_id AS before, parent.wake_id IS NOT NULL AS has_parent,
         min(wake.wake_id) AS first, min(wake.ts) AS ts, count(*) AS count,
         count(wake.run_ts) AS ran, sum(wake.run_ts - wake.ts) AS delay,
         max(wake.run_ts - wake.ts) AS longest
  FROM futex_wake_rows wake
  LEFT JOIN futex_wake_rows parent ON parent.wake_id = wake.parent_wake_id
  GROUP BY ALL
),
edges AS (
  SELECT waker, woken, min(first) AS edge_id, min(ts) AS ts, sum(count) AS count,
         sum(delay) / sum(ran) AS mean, max(longest) AS longest,
         arg_max(lock_id, (count, -ts)) AS lock_id, count(DISTINCT lock_id) AS locks
  FROM groups GROUP BY ALL
),
links AS (
  SELECT edge.edge_id, above.edge_id AS parent, sum(groups.count) AS count
  FROM groups
  JOIN edges edge ON edge.waker IS NOT DISTINCT FROM groups.waker AND edge.woken = groups.woken
  JOIN edges above ON above.waker IS NOT DISTINCT FROM groups.before AND above.woken = groups.waker
  WHERE has_parent AND above.edge_id < edge.edge_id
  GROUP BY ALL
)
SELECT edge_id,                   -- The wake_id of its first wake.
       parent AS parent_edge_id,  -- NULL for a root.
       waker AS waker_thread_id,  -- Joins threads. NULL if the waker is no target.
       woken AS woken_thread_id,  -- Joins threads.
       ts,                        -- Of the first wake.
       count::BIGINT AS count,    -- The number of wakes.
       mean::BIGINT AS mean_delay_ns,  -- From a wake until the thread ran. NULL if it never did.
       longest AS max_delay_ns,   -- The longest such time.
       lock_id,                   -- Joins locks: the futex that was used most.
       locks                      -- How many futexes were used.
FROM edges
LEFT JOIN (SELECT edge_id, arg_max(parent, (count, parent)) AS parent FROM links GROUP BY ALL)
  USING (edge_id);

-- A futex wake whose thread was queued on a busy CPU while one that it was allowed to use stood idle
-- for 20 us or more. Less is what a move would cost. The time that an idle CPU takes to wake up does
-- not count, and neither does a wait that a CPU limit caused.
CREATE VIEW stranded_wakes AS
WITH late AS (
  SELECT wake_id, wake.ts, run_ts, waker_thread_id, woken_thread_id, target_cpu, cpus
  FROM (SELECT * FROM futex_wake_rows WHERE run_ts - ts >= 20000 AND target_cpu IS NOT NULL) wake
  ASOF LEFT JOIN affinities ON thread_id = woken_thread_id AND wake.ts >= affinities.ts
  WHERE (woken_thread_id, wake.ts) NOT IN (SELECT (thread_id, ts) FROM span_rows
                                           WHERE state = 'throttled')
),
-- A join on overlap would sort every gap. Most are short, and are found by their slot of 2^18 ns.
gaps AS (
  SELECT wake_id, cpu, gap.ts AS since, gap.ts + dur AS until
  FROM (SELECT *, unnest(range((ts >> 18) - 1, (run_ts >> 18) + 1)) AS slot FROM late) wake
  JOIN idle_rows gap ON gap.ts >> 18 = slot AND gap.ts < run_ts AND gap.ts + dur > wake.ts
  WHERE dur < 262144
  UNION ALL
  SELECT wake_id, cpu, gap.ts, gap.ts + dur
  FROM late JOIN idle_rows gap ON gap.ts < run_ts AND gap.ts + dur > late.ts
  WHERE dur >= 262144
),
queued AS (
  SELECT wake_id, max(until) AS own_cpu_busy
  FROM gaps JOIN late USING (wake_id) WHERE cpu = target_cpu GROUP BY ALL
),
chances AS (
  SELECT wake_id, cpu,
         sum(greatest(least(until, run_ts) - greatest(since, ts, own_cpu_busy), 0)) AS ns
  FROM gaps JOIN late USING (wake_id) LEFT JOIN queued USING (wake_id)
  WHERE cpu <> target_cpu AND coalesce(list_contains(cpus, cpu), true)
  GROUP BY ALL HAVING ns >= 20000
)
SELECT wake_id,                               -- Joins futex_wakes.
       ts,                                    -- As in futex_wakes.
       run_ts - ts AS dur,                    -- Until the thread ran.
       woken_thread_id AS thread_id,          -- Joins threads.
       waker_thread_id,                       -- As in futex_wakes.
       target_cpu::INTEGER AS target_cpu,     -- The CPU that it was queued on.
       arg_max(cpu, (ns, -cpu::INTEGER))::INTEGER AS idle_cpu,  -- The allowed CPU that stood idle longest.
       max(ns)::BIGINT AS idle_ns             -- For how much of dur it did.
FROM chances JOIN late USING (wake_id) GROUP BY ALL;
