-- A thread's time between two waits for work, which in a server is a request or a batch of them.
-- A handler may poll or read too, so only one place counts for each thread: the outermost at which
-- it often waits for work or reads. A trace has every such call, whether it slept or not. Otherwise
-- short waits are sampled, and the periods around one that was left out are joined.
CREATE VIEW busy_periods AS
WITH sites AS (
  SELECT stack_id, hash(user_frames) AS site,
         len(list_filter(user_frames, lambda name:
             NOT regexp_matches(name, '^(_|std::|pthread_|futex|libc\.|libstdc)'))) AS depth
  FROM (SELECT stack_id, list_filter(frames, lambda name: NOT ends_with(name, '_[k]')) AS user_frames
        FROM all_stacks
        WHERE stack_id IN (SELECT stack_id FROM all_paths WHERE path_id IN (
          SELECT path_id FROM wait_rows WHERE state = 'sleeping'
          UNION SELECT path_id FROM syscall_stacks)))
),
sleeps AS (
  SELECT thread_id, ts, dur, weight, stack_id, site, depth, for_work
  FROM wait_rows JOIN all_paths USING (path_id) JOIN sites USING (stack_id)
  JOIN wait_kinds kinds USING (stack_id)
  WHERE state = 'sleeping'
    AND (for_work OR (kind = 'other' AND regexp_matches(kinds.syscall, '^(readv?$|recv|msgrcv|io_uring_enter)')))
),
places AS (
  SELECT DISTINCT ON (thread_id) thread_id, site, stack_id, for_work
  FROM (SELECT thread_id, site, depth, min(stack_id) AS stack_id, bool_or(for_work) AS for_work,
               sum(weight) AS ns, count(*) AS times
        FROM sleeps GROUP BY thread_id, site, depth
        QUALIFY times > 1 AND times * 10 >= max(times) OVER (PARTITION BY thread_id))
  ORDER BY thread_id, depth, ns DESC, site
),
-- Most calls have no stack. They are known by their descriptor or address, and a futex's operation.
signatures AS (
  SELECT DISTINCT site, taken.name_id, arg0, if(name LIKE 'futex%', arg1, NULL) AS operation
  FROM syscall_stacks taken JOIN all_paths USING (path_id) JOIN sites USING (stack_id)
  JOIN places USING (thread_id, site) JOIN syscall_names USING (name_id)
  JOIN syscall_rows USING (thread_id, ts) JOIN syscall_args USING (args_id)
),
pauses AS (
  SELECT thread_id, ts, dur, false AS sampled
  FROM syscall_rows JOIN places USING (thread_id)
  SEMI JOIN (SELECT site, name_id, args_id FROM signatures JOIN syscall_args USING (arg0)
             WHERE coalesce(operation = arg1, true)) USING (site, name_id, args_id)
  UNION ALL
  SELECT thread_id, ts, dur, weight > dur
  FROM sleeps SEMI JOIN places USING (thread_id, site) ANTI JOIN signatures USING (site)
),
periods AS (
  SELECT thread_id, sampled, ts + dur AS start,
         lead(ts) OVER (PARTITION BY thread_id ORDER BY ts) - start AS length
  FROM pauses
)
SELECT thread_id,      -- Joins threads.
       start AS ts,    -- When the thread came back from the wait.
       length AS dur,  -- Until it began the next.
       stack_id,       -- Joins stacks: where it waits.
       for_work,       -- As in wait_kinds; false for a place where it reads.
       sampled         -- The wait before it was a short one, so others like it were left out.
FROM periods JOIN places USING (thread_id) WHERE length > 0;
