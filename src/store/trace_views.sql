-- A thread in one state. In a trace, a thread's spans tile its life.
CREATE VIEW spans AS
SELECT span.ts,                                 -- Where it begins. A wait's first span has the wait's ts.
       span.dur,                                -- Its length.
       span.thread_id,                          -- Joins threads.
       thread.tid,                              -- As in threads.
       nullif(span.cpu, 65535)::INTEGER AS cpu, -- Where it ran or was queued; while it sleeps, where it last ran. NULL if an imported file does not say.
       span.state::VARCHAR AS state,            -- What the thread was doing.
       span.waker_kind::VARCHAR AS waker_kind,  -- What ended a sleep, as in waits.
       span.waker_thread_id                     -- The recorded thread that ended it, if one did.
FROM span_rows span
JOIN threads thread ON thread.thread_id = span.thread_id;

-- A system call in a trace, its entry matched to its exit.
CREATE VIEW syscalls AS
SELECT call.ts,                               -- Its entry.
       call.dur,                              -- Until its exit.
       call.thread_id,                        -- Joins threads.
       thread.tid,                            -- As in threads.
       names.name,                            -- On the architecture of the program that made it.
       [arg0, arg1, arg2, arg3, arg4, arg5] AS args,  -- All six registers, however many the call reads.
       call.ret,                              -- -errno on failure; NULL if it did not return. -512 to -516: a signal came, and it failed with EINTR or was restarted.
       path.stack_id,                         -- Joins stacks. NULL for a short call that was not sampled.
       call.clipped,                          -- It crosses an edge of the recording; ts and dur are of the part inside.
       call.dur - call.off_cpu_ns AS cpu_ns,  -- The part of dur in which the thread was on a CPU; all of it in a file without context switches.
       nullif(call.cpu, 65535)::INTEGER AS cpu,  -- Where it was entered. NULL if an imported file does not say.
       call.moved,                            -- Whether the thread ran on another CPU before it returned.
       call.lock_id                           -- For a futex call; joins locks.
FROM syscall_rows call
JOIN threads thread ON thread.thread_id = call.thread_id
JOIN syscall_names names ON names.name_id = call.name_id
JOIN syscall_args arguments ON arguments.args_id = call.args_id
LEFT JOIN syscall_stacks taken ON taken.thread_id = call.thread_id AND taken.ts = call.ts
LEFT JOIN paths path ON path.path_id = taken.path_id;

-- One thread woken through a futex, in a trace. A wait that ended by a time-out, a signal or EAGAIN
-- has no row, and neither has a wake that found nobody.
CREATE VIEW futex_wakes AS
SELECT wake.wake_id,              -- Unique in the file.
       wake.parent_wake_id,       -- The wake that last woke the waker, so the tree is one recursive query.
       wake.ts,                   -- When the thread was woken.
       wake.address,              -- Of the futex, in the waker's process if that is recorded.
       wake.lock_id,              -- Joins locks. After a requeue, the futex that the thread was moved to.
       wake.waker_thread_id,      -- Joins threads. NULL if the waker is no target.
       waker.tid AS waker_tid,    -- As in threads.
       wake.woken_thread_id,      -- Joins threads.
       woken.tid AS woken_tid,    -- As in threads.
       wake.target_cpu::INTEGER AS target_cpu,  -- The CPU that it was queued on. NULL if it was awake already.
       wake.run_ts,               -- When it then ran; NULL if the recording ended first.
       wake.wait_ts               -- The ts in syscalls of the call that it waited in.
FROM futex_wake_rows wake
JOIN threads woken ON woken.thread_id = wake.woken_thread_id
LEFT JOIN threads waker ON waker.thread_id = wake.waker_thread_id;

-- A CPU with nothing to run, in a trace.
CREATE VIEW idle_gaps AS
SELECT gap.ts,                      -- When it fell idle.
       gap.dur,                     -- Until it ran something again.
       gap.cpu::INTEGER AS cpu,     -- The CPU.
       gap.last_thread_id,          -- The thread that left it idle. NULL if that is no target.
       thread.tid AS last_tid,      -- As in threads.
       last_call.name AS syscall,   -- The call that this thread was in.
       path.stack_id,               -- Its stack, if that wait was sampled.
       gap.next_thread_id,          -- The thread that ran next. NULL if that is no target.
       next_call.name AS next_syscall  -- The call that it had waited in.
FROM idle_rows gap
LEFT JOIN threads thread ON thread.thread_id = gap.last_thread_id
LEFT JOIN syscall_names last_call ON last_call.name_id = gap.last_name_id
LEFT JOIN syscall_names next_call ON next_call.name_id = gap.next_name_id
LEFT JOIN wait_rows wait ON wait.thread_id = gap.last_thread_id AND wait.ts = gap.ts
LEFT JOIN paths path ON path.path_id = wait.path_id;

-- A block request in a trace, from dispatch to completion. Without -a: those of the target and of
-- the kernel's own threads, and, without a name, the others on a disk that the target uses.
CREATE VIEW block_io AS
SELECT request.ts,         -- When it was handed to the device.
       request.dur,        -- Until it completed.
       request.queue_ns,   -- How long it waited before that, if known.
       request.device,     -- Such as nvme0n1.
       request.op,         -- `read`, `write`, `flush`, `discard` or `other`.
       request.bytes,      -- Its size.
       thread.tid,         -- Who submitted it. NULL if that is no target, as with writeback.
       request.thread_id   -- Joins threads.
FROM block_rows request
LEFT JOIN threads thread ON thread.thread_id = request.thread_id;

-- A hit of a tracepoint that was asked for with -e, or that an imported trace holds.
CREATE VIEW events AS
SELECT hit.ts,                   -- When.
       nullif(hit.cpu, 65535)::INTEGER AS cpu,  -- Where. NULL if an imported file does not say.
       CASE hit.thread_id WHEN 0 THEN 0 WHEN 4294967294 THEN -1 ELSE thread.tid END AS tid,  -- The thread that hit it; 0 for a CPU's idle task; -1 where perf has that, for a dying one. NULL if that is no target, or not known.
       names.subsystem,          -- As in SUBSYSTEM:EVENT.
       names.name,               -- The EVENT.
       hit.fields,               -- A JSON object: fields->>'name' gives one.
       thread.thread_id          -- Joins threads.
FROM event_rows hit
JOIN event_names names ON names.name_id = hit.name_id
LEFT JOIN threads thread ON thread.thread_id = hit.thread_id;

-- The stack of an imported tracepoint's hit. With --event, commands read these in place of samples.
CREATE VIEW hit_samples AS
SELECT hit.ts,         -- As in samples.
       hit.thread_id,  -- Joins threads.
       thread.tid,     -- As in threads.
       hit.event,      -- SUBSYSTEM:EVENT.
       hit.state,      -- As in samples.
       hit.weight,     -- Always 1.
       path.stack_id,  -- Joins stacks.
       hit.dur,        -- Always 0.
       hit.path_id     -- Joins paths.
FROM sample_rows hit
SEMI JOIN (SELECT concat_ws(':', nullif(subsystem, ''), name) AS event FROM event_names) USING (event)
JOIN threads thread ON thread.thread_id = hit.thread_id
JOIN paths path ON path.path_id = hit.path_id;
