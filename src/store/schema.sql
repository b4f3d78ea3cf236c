-- A fact about the recording.
CREATE TABLE meta (
  key VARCHAR NOT NULL,   -- Unique in the file.
  value VARCHAR NOT NULL  -- Numbers are text too.
);

-- A thread, for as long as it was observed.
CREATE TABLE threads (
  thread_id UINTEGER NOT NULL,  -- Unique in the file.
  pid INTEGER NOT NULL,         -- Its process; 0 if an imported file does not say.
  tid INTEGER NOT NULL,         -- The kernel reuses these.
  name VARCHAR NOT NULL,        -- The last one that it had.
  start_ts BIGINT NOT NULL,     -- When it was first observed.
  end_ts BIGINT NOT NULL        -- When it exited, or the recording ended.
);

-- A thread's total in one state. A thread's rows add up to end_ts - start_ts.
CREATE TABLE thread_time (
  thread_id UINTEGER NOT NULL,  -- Joins threads.
  tid INTEGER NOT NULL,         -- As in threads.
  state VARCHAR NOT NULL,       -- A state that the thread was never in has no row.
  ns BIGINT NOT NULL            -- As the recorder counted it; no sum of samples.
);

-- A file of code, or a pseudo-module: [kernel], [vdso], [jit].
CREATE TABLE modules (
  module_id UINTEGER NOT NULL,  -- Unique in the file.
  path VARCHAR NOT NULL,        -- As the process saw it.
  build_id VARCHAR              -- In hex.
);

-- A distinct place in the code.
CREATE TABLE locations (
  location_id UINTEGER NOT NULL,  -- Unique in the file.
  module_id UINTEGER,             -- Joins modules. NULL for a frame such as [truncated].
  address UBIGINT                 -- As the module's own symbols count; for a caller, within its call. NULL in the kernel.
);

-- A function at a location. A location has one row, and one more for each inlined call.
CREATE TABLE frames (
  location_id UINTEGER NOT NULL,  -- Joins locations.
  depth UINTEGER NOT NULL,        -- 0 for the function itself, then the inlined ones, outermost first.
  name VARCHAR NOT NULL,          -- As in stacks.frames. MODULE+0xADDRESS if it has no name.
  file VARCHAR,                   -- The source file. NULL without debug information.
  line UINTEGER                   -- The line in that file.
);

-- A distinct stack of locations. Paths that differ only within their functions share a stack.
CREATE TABLE paths (
  path_id UINTEGER NOT NULL,     -- Unique in the file.
  stack_id UINTEGER NOT NULL,    -- Joins stacks.
  locations UINTEGER[] NOT NULL  -- Root first. Each joins locations.
);

-- A distinct stack of function names.
CREATE TABLE stacks (
  stack_id UINTEGER NOT NULL,  -- Unique in the file.
  frames VARCHAR[] NOT NULL,   -- Root first. Kernel frames end in _[k].
  complete BOOLEAN NOT NULL    -- Whether it reaches its root.
);

-- A futex.
CREATE TABLE locks (
  lock_id UINTEGER NOT NULL,  -- One address in two processes is two locks; one shared mapping is one.
  pid INTEGER NOT NULL,       -- The first process that waited on it.
  address UBIGINT NOT NULL,   -- In that process.
  shared BOOLEAN NOT NULL,    -- Whether it lies in a shared mapping.
  name VARCHAR,               -- The global variable that holds it.
  module_id UINTEGER,         -- Joins modules, if it lies among a module's variables.
  module_address UBIGINT      -- As that module's own symbols count.
);

-- A sample that is no part of a wait. Query the view `samples` instead.
CREATE TABLE sample_rows (
  ts BIGINT NOT NULL,           -- As in samples.
  dur BIGINT NOT NULL,          -- As in samples.
  thread_id UINTEGER NOT NULL,  -- Joins threads.
  event VARCHAR NOT NULL USING COMPRESSION dict_fsst,  -- As in samples.
  state VARCHAR NOT NULL USING COMPRESSION dict_fsst,  -- As in samples.
  weight BIGINT NOT NULL,       -- As in samples.
  path_id UINTEGER NOT NULL,    -- Joins paths.
  labels JSON                   -- As in samples.
);

-- A wait as it is stored. Query the view `waits` instead.
CREATE TABLE wait_rows (
  ts BIGINT NOT NULL,            -- As in waits.
  dur BIGINT NOT NULL,           -- As in waits.
  weight BIGINT NOT NULL,        -- As in waits.
  thread_id UINTEGER NOT NULL,   -- Joins threads.
  state VARCHAR NOT NULL USING COMPRESSION dict_fsst,  -- As in waits.
  runqueue_ns BIGINT,            -- As in waits.
  throttled_ns BIGINT NOT NULL,  -- As in waits.
  syscall VARCHAR USING COMPRESSION dict_fsst,  -- As in waits.
  lock_id UINTEGER,              -- Joins locks.
  path_id UINTEGER NOT NULL,     -- Joins paths.
  waker_kind VARCHAR USING COMPRESSION dict_fsst,  -- As in waits.
  waker_thread_id UINTEGER,      -- Joins threads.
  waker_path_id UINTEGER,        -- Joins paths.
  ended BOOLEAN NOT NULL         -- As in waits.
);

-- A kind of loss.
CREATE TABLE losses (
  cause VARCHAR NOT NULL,  -- What was lost, and why.
  count UBIGINT NOT NULL,  -- How often.
  remedy VARCHAR NOT NULL  -- What avoids it next time.
);
