-- One thread computed alone for a quarter or more of the time, in stretches of 20 ms or more, in a
-- program that has work for several CPUs during a tenth or more of it. A thread that is ready counts as
-- computing, so that a busy machine does not hide the phase.
CREATE VIEW serial_phase_finding AS
WITH grid AS (SELECT *, greatest(wall_ns // 500, 10000000) AS width FROM finding_scale),
pieces AS (
  SELECT slot, thread_id, path_id, state,
         sum(weight * ((least(ts + dur, (slot + 1) * width) - greatest(ts, slot * width)) / dur) / width) AS cpus
  FROM (SELECT *, unnest(range(ts // width, (ts + dur - 1) // width + 1)) AS slot
        -- A longer row is a total, which says nothing of when.
        FROM (SELECT ts, dur, weight, thread_id, path_id, state, width FROM samples, grid
              WHERE event = 'wall' AND state IN ('running', 'runnable', 'throttled')
                AND dur BETWEEN 1 AND 100 * width))
  GROUP BY ALL
),
slots AS (
  SELECT slot, sum(wanted) AS wanted, max(wanted) AS by_one, sum(running) AS running
  FROM (SELECT slot, thread_id, sum(cpus) AS wanted, sum(if(state = 'running', cpus, 0)) AS running
        FROM pieces GROUP BY ALL)
  GROUP BY ALL
),
parallel AS (
  SELECT count(*) AS slots, greatest(round(avg(running)), 2)::BIGINT AS cpus
  FROM slots WHERE wanted - by_one >= 0.7
),
stretches AS (
  SELECT min(slot) AS first, count(*) AS slots, least(sum(running), count(*)) AS ran
  FROM (SELECT slot, running, slot - row_number() OVER (ORDER BY slot) AS run
        FROM slots WHERE by_one >= 0.7 AND wanted - by_one <= 0.25)
  GROUP BY run HAVING count(*) >= 2
),
serial AS (
  SELECT sum(slots) AS slots, sum(ran) AS ran,
         arg_max(slots, (ran, -first)) AS length, arg_max(first, (ran, -first)) AS first
  FROM stretches
),
place AS (
  -- By stack, since a function's time is spread over as many paths as it has addresses.
  SELECT min(path_id) AS path_id, arg_max(thread_id, cpus) AS thread_id
  FROM pieces JOIN all_paths USING (path_id), serial
  WHERE slot >= first AND slot < first + length AND state = 'running'
  GROUP BY stack_id ORDER BY sum(cpus) DESC, stack_id LIMIT 1
)
SELECT (ran * width * (cpus - 1))::BIGINT AS ns,  -- What the other CPUs could have done while it had one.
       format('{} ran alone for {:.0f}% of the time, though the rest has work for {} CPUs',
              concat('one thread', ' (' || nullif(name, '') || ')'),
              100 * least(serial.slots * width / wall_ns, 1), cpus) AS summary,  -- As in findings.
       path_id,  -- What ran in the stretch with the most work.
       ['report', '--from', first * width // 1000000 || 'ms',
        '--to', (first + length) * width // 1000000 || 'ms'] AS command  -- As in findings.
FROM serial, parallel, grid, place JOIN finding_threads USING (thread_id)
WHERE serial.slots * width >= wall_ns / 4 AND parallel.slots * width >= wall_ns / 10;
