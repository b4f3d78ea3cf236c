-- Threads were ready and had no CPU for a third or more of the time in which they wanted one.
CREATE VIEW cpu_starvation_finding AS
WITH totals AS (
  SELECT sum(runnable_ns) AS ns, ns / sum(wanted_ns) AS share, sum(running_ns) AS ran FROM finding_threads
)
SELECT ns,  -- The time in run queues.
       format('threads that were ready to run had no CPU {:.0f}% of the time', 100 * share)
         -- Then more CPUs for the program's own threads are not the remedy.
         || if(ran < wall_ns / 2, format(', though they used only {:.2f} CPUs', ran / wall_ns), '')
         || if(has_wakers, '', ' (a CPU limit looks the same without root)') AS summary,  -- As in findings.
       NULL::UINTEGER AS path_id,  -- Where a thread loses its CPU is chance.
       if(has_wakers, ['latency', '--of', 'runqueue'], ['report', '--state', 'runnable']) AS command  -- As in findings.
FROM totals, finding_scale WHERE ns > 0 AND share >= 1 / 3;
