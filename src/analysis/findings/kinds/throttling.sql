-- A cgroup's CPU limit held threads back for a tenth or more of the time in which they wanted a CPU.
-- Only the bpf backend tells this from CPU starvation.
CREATE VIEW throttling_finding AS
WITH totals AS (
  SELECT sum(throttled_ns) AS ns, ns / sum(wanted_ns) AS share
  FROM finding_threads WHERE throttled_ns > 0
)
SELECT ns,  -- The time throttled.
       format('a cgroup''s CPU limit held ready threads back {:.0f}% of the time', 100 * share) AS summary,  -- As in findings.
       NULL::UINTEGER AS path_id,  -- Where the limit strikes is chance.
       ['report', '--state', 'throttled'] AS command  -- As in findings.
FROM totals WHERE share >= 0.1;
