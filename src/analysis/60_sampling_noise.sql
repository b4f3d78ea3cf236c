-- The wall time at one path of a thread in one state, and how uncertain sampling has left it. A wait
-- that had the chance p = dur / weight of being kept adds (1 - p) * weight^2 to the variance, so one
-- that was sure to be kept adds nothing. A CPU sample adds weight^2.
CREATE VIEW sampling_noise AS
SELECT path_id,                    -- Joins paths.
       thread_id,                  -- Joins threads.
       state,                      -- As in samples.
       sum(weight)::BIGINT AS ns,  -- The estimate.
       sum(weight::DOUBLE * CASE
             WHEN wait_dur IS NOT NULL THEN greatest(weight - dur, 0)
             WHEN stack_id IN (SELECT stack_id FROM stacks
                               WHERE len(frames) = 1 AND frames[1] IN ('[short waits]', '[lost]')) THEN 0
             ELSE weight
           END) AS variance        -- In square nanoseconds. Variances add up; the root is the standard error.
FROM samples WHERE event = 'wall' GROUP BY ALL;
