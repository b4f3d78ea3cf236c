-- What the view `spans` is made of. This and the following tables are filled only in a trace.
CREATE TABLE span_rows (
  ts BIGINT NOT NULL USING COMPRESSION bitpacking,  -- As in spans.
  dur BIGINT NOT NULL USING COMPRESSION bitpacking,  -- As in spans.
  thread_id UINTEGER NOT NULL,  -- As in spans.
  cpu USMALLINT NOT NULL,       -- As in spans.
  state ENUM('running', 'runnable', 'throttled', 'sleeping', 'blocked', 'iowait', 'stopped', 'unknown') NOT NULL,  -- As in spans.
  waker_kind ENUM('thread', 'timer', 'disk', 'network', 'irq'),  -- As in spans.
  waker_thread_id UINTEGER      -- As in spans.
);

-- The name of a system call.
CREATE TABLE syscall_names (
  name_id USMALLINT NOT NULL,  -- Unique in the file.
  name VARCHAR NOT NULL        -- On the architecture of the program that made the call.
);

-- The name of a tracepoint that was hit.
CREATE TABLE event_names (
  name_id UINTEGER NOT NULL,   -- Unique in the file.
  subsystem VARCHAR NOT NULL,  -- As in events.
  name VARCHAR NOT NULL        -- As in events.
);

-- The six argument registers of a call. Calls with the same ones mostly share a row.
CREATE TABLE syscall_args (
  args_id UINTEGER NOT NULL,  -- Unique in the file.
  arg0 UBIGINT NOT NULL,      -- The first.
  arg1 UBIGINT NOT NULL,      -- The second.
  arg2 UBIGINT NOT NULL,      -- The third.
  arg3 UBIGINT NOT NULL,      -- The fourth.
  arg4 UBIGINT NOT NULL,      -- The fifth.
  arg5 UBIGINT NOT NULL       -- The sixth.
);

-- What the view `syscalls` is made of.
CREATE TABLE syscall_rows (
  ts BIGINT NOT NULL USING COMPRESSION bitpacking,  -- As in syscalls.
  dur BIGINT NOT NULL USING COMPRESSION bitpacking,  -- As in syscalls.
  thread_id UINTEGER NOT NULL,  -- As in syscalls.
  name_id USMALLINT NOT NULL,   -- Joins syscall_names.
  args_id UINTEGER NOT NULL,    -- Joins syscall_args.
  ret BIGINT,                   -- As in syscalls.
  off_cpu_ns BIGINT NOT NULL,   -- The part of dur in which the thread was on no CPU.
  cpu USMALLINT NOT NULL,       -- As in syscalls.
  moved BOOLEAN NOT NULL,       -- As in syscalls.
  clipped BOOLEAN NOT NULL,     -- As in syscalls.
  lock_id UINTEGER,             -- For a futex call; joins locks.
  woken UINTEGER                -- For a futex call that can wake, the threads that it was found to wake.
);

-- The stack of a system call. Short calls are sampled as short waits are, so add up `weight`.
CREATE TABLE syscall_stacks (
  ts BIGINT NOT NULL,           -- That of the call.
  dur BIGINT NOT NULL,          -- That of the call.
  weight BIGINT NOT NULL,       -- The time that the row stands for, that of weight / dur calls.
  thread_id UINTEGER NOT NULL,  -- Joins threads.
  name_id USMALLINT NOT NULL,   -- Joins syscall_names.
  ret BIGINT,                   -- As in syscalls.
  path_id UINTEGER NOT NULL     -- Joins paths.
);

-- What the view `futex_wakes` is made of.
CREATE TABLE futex_wake_rows (
  wake_id UINTEGER NOT NULL,          -- As in futex_wakes.
  parent_wake_id UINTEGER,            -- As in futex_wakes.
  ts BIGINT NOT NULL USING COMPRESSION bitpacking,  -- As in futex_wakes.
  address UBIGINT,                    -- As in futex_wakes.
  lock_id UINTEGER,                   -- As in futex_wakes.
  waker_thread_id UINTEGER,           -- As in futex_wakes.
  woken_thread_id UINTEGER NOT NULL,  -- As in futex_wakes.
  target_cpu USMALLINT,               -- As in futex_wakes.
  run_ts BIGINT,                      -- As in futex_wakes.
  wait_ts BIGINT NOT NULL             -- As in futex_wakes.
);

-- What the view `idle_gaps` is made of.
CREATE TABLE idle_rows (
  ts BIGINT NOT NULL,       -- As in idle_gaps.
  dur BIGINT NOT NULL,      -- As in idle_gaps.
  cpu USMALLINT NOT NULL,   -- As in idle_gaps.
  last_thread_id UINTEGER,  -- As in idle_gaps.
  last_name_id USMALLINT,   -- The call that it was in; joins syscall_names.
  next_thread_id UINTEGER,  -- As in idle_gaps.
  next_name_id USMALLINT    -- The call that it was in; joins syscall_names.
);

-- A stretch with a constant number of busy CPUs. `meta` has the number of CPUs as `cpus`.
CREATE TABLE cpu_busy (
  ts BIGINT NOT NULL,         -- Where it begins.
  dur BIGINT NOT NULL,        -- Its length.
  busy_cpus INTEGER NOT NULL  -- Those that ran anything, a target or not.
);

-- The CPUs that a thread may use, from this time on.
CREATE TABLE affinities (
  ts BIGINT NOT NULL,           -- When the change was seen: at the thread's next wake-up or switch.
  thread_id UINTEGER NOT NULL,  -- Joins threads.
  cpus USMALLINT[] NOT NULL     -- In ascending order.
);

-- An interrupt handler's run. Without -a, only those that interrupted or woke a target.
CREATE TABLE irqs (
  ts BIGINT NOT NULL,      -- When it began.
  dur BIGINT NOT NULL,     -- That of a soft one includes the hard ones that interrupted it.
  cpu USMALLINT NOT NULL,  -- Where it ran.
  kind VARCHAR NOT NULL,   -- `hard` or `soft`.
  name VARCHAR NOT NULL    -- The handler's, such as nvme0q1, local_timer or NET_RX.
);

-- A disk, or a file system without one.
CREATE TABLE devices (
  device VARCHAR NOT NULL,  -- As in block_io.
  blind_because VARCHAR     -- If not NULL, why its requests cannot be observed.
);

-- What the view `block_io` is made of.
CREATE TABLE block_rows (
  ts BIGINT NOT NULL,       -- As in block_io.
  dur BIGINT NOT NULL,      -- As in block_io.
  queue_ns BIGINT,          -- As in block_io.
  device VARCHAR NOT NULL,  -- As in block_io.
  op VARCHAR NOT NULL,      -- As in block_io.
  bytes BIGINT NOT NULL,    -- As in block_io.
  thread_id UINTEGER        -- As in block_io.
);

-- What the view `events` is made of.
CREATE TABLE event_rows (
  ts BIGINT NOT NULL USING COMPRESSION bitpacking,  -- As in events.
  cpu USMALLINT NOT NULL,      -- As in events.
  thread_id UINTEGER,          -- As in events, but 0 for an idle task and 4294967294 for a dying one.
  name_id UINTEGER NOT NULL,   -- Joins event_names.
  fields JSON NOT NULL USING COMPRESSION zstd  -- As in events.
);

-- A stretch in which a CPU's trace events were lost.
CREATE TABLE trace_gaps (
  ts BIGINT NOT NULL,     -- The last event before it.
  dur BIGINT NOT NULL,    -- Until the next one.
  cpu USMALLINT NOT NULL  -- The CPU.
);
