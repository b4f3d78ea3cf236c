-- Threads that spent a fifth or more of their active time waiting in fsync and its relatives.
-- Their time without a CPU is left out of that, so that a busy machine does not hide a slow disk.
CREATE VIEW slow_fsync_finding AS
WITH syncers AS (
  SELECT thread_id, sum(ns) AS ns, arg_max(path_id, ns) AS path_id, arg_max(syscall, ns) AS syscall
  FROM finding_waits
  WHERE syscall IN ('fsync', 'fdatasync', 'sync', 'syncfs', 'msync', 'sync_file_range') GROUP BY ALL
),
totals AS (
  SELECT sum(ns) AS ns, arg_max(path_id, ns) AS path_id, arg_max(syscall, ns) AS syscall,
         count(*) AS threads, sum(ns) / sum(active_ns) AS share
  FROM syncers JOIN finding_threads USING (thread_id)
  WHERE ns >= (active_ns - runnable_ns - throttled_ns) / 5
)
SELECT ns,       -- The time waited.
       format('{} waited for {}, {:.0f}% of {} active time',
              if(threads = 1, '1 thread', threads || ' threads'), syscall, 100 * least(share, 1),
              if(threads = 1, 'its', 'their')) AS summary,  -- As in findings.
       path_id,  -- Who called it.
       ['syscalls'] AS command  -- As in findings.
FROM totals WHERE threads > 0;
