-- A recorded wait, from switch-out to switch-in. A preemption is a wait too. Short waits are
-- sampled, so add up `count` and `weight`, never rows or `dur`.
CREATE VIEW waits AS
SELECT w.ts,                               -- When the thread left the CPU.
       w.dur,                              -- Until it ran again; includes runqueue_ns.
       w.weight,                           -- The time that the row stands for.
       if(w.dur > 0, w.weight / w.dur, 1) AS count,  -- The number of waits that it stands for.
       w.thread_id,                        -- Joins threads.
       thread.tid,                         -- As in threads.
       w.state,                            -- `runnable` or `throttled` for a preemption.
       w.runqueue_ns,                      -- The last part of dur, in which it could have run. NULL if the backend cannot see it.
       w.syscall,                          -- The system call that it waited in, if any.
       w.lock_id,                          -- Joins locks. NULL unless it waited on a futex.
       path.stack_id,                      -- Joins stacks.
       w.waker_kind,                       -- `thread`, `timer`, `disk`, `network`, `irq`, or NULL if not known.
       waker.tid AS waker_tid,             -- The recorded thread that woke it, if one did.
       waker_path.stack_id AS waker_stack_id,  -- Joins stacks: where the waker was.
       w.ended,                            -- False if the recording ended first.
       w.throttled_ns,                     -- The part of runqueue_ns that a CPU limit caused.
       w.path_id,                          -- Joins paths, for addresses and lines.
       w.waker_thread_id,                  -- Joins threads.
       w.waker_path_id                     -- Joins paths.
FROM wait_rows w
JOIN threads thread ON thread.thread_id = w.thread_id
JOIN paths path ON path.path_id = w.path_id
LEFT JOIN threads waker ON waker.thread_id = w.waker_thread_id
LEFT JOIN paths waker_path ON waker_path.path_id = w.waker_path_id;

-- A weight that can be added up: all wall time, running and waiting alike. A wait gives up to three
-- rows, whose weights add up to its own: its state, then `throttled`, then `runnable`.
CREATE VIEW samples AS
WITH edges AS NOT MATERIALIZED (
  SELECT *, greatest(dur - coalesce(runqueue_ns, 0), 0) AS woken,
            least(woken + throttled_ns, dur) AS released
  FROM wait_rows
), cuts AS NOT MATERIALIZED (
  -- Rounding the edges rather than the parts keeps the sum exact.
  SELECT *, if(woken >= dur, weight, (weight * (woken / dur))::BIGINT) AS weight_woken,
            if(released >= dur, weight, (weight * (released / dur))::BIGINT) AS weight_released
  FROM edges
), parts AS NOT MATERIALIZED (
  SELECT ts, dur, thread_id, event, state, weight, path_id, NULL::BIGINT AS wait_dur, labels
  FROM sample_rows ANTI JOIN (SELECT concat_ws(':', nullif(subsystem, ''), name) AS event FROM event_names) USING (event)
  UNION ALL
  SELECT ts, woken, thread_id, 'wall', state, weight_woken, path_id, dur, NULL
  FROM cuts WHERE weight_woken > 0
  UNION ALL
  SELECT ts + woken, released - woken, thread_id, 'wall', 'throttled',
         weight_released - weight_woken, path_id, dur, NULL
  FROM cuts WHERE throttled_ns > 0 AND weight_released > weight_woken
  UNION ALL
  SELECT ts + released, dur - released, thread_id, 'wall', 'runnable',
         weight - weight_released, path_id, dur, NULL
  FROM cuts WHERE weight > weight_released
)
SELECT part.ts,         -- Where the row begins.
       part.thread_id,  -- Joins threads.
       thread.tid,      -- As in threads.
       part.event,      -- `wall` for wall time. An imported profile keeps its own.
       part.state,      -- What the thread was doing.
       part.weight,     -- Nanoseconds, for `wall`.
       path.stack_id,   -- Joins stacks.
       part.dur,        -- The stretch that the weight is spread over; --from and --to clip by it.
       part.path_id,    -- Joins paths, for addresses and lines.
       part.wait_dur,   -- The length of the whole wait that this is a part of; otherwise NULL.
       part.labels      -- A JSON object, if an imported sample has labels; otherwise NULL.
FROM parts part
JOIN threads thread ON thread.thread_id = part.thread_id
JOIN paths path ON path.path_id = part.path_id;
