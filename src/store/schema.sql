-- A fact about the recording.
CREATE TABLE meta (
  key VARCHAR NOT NULL,
  value VARCHAR NOT NULL
);

-- A thread, for as long as it was observed.
CREATE TABLE threads (
  thread_id UINTEGER NOT NULL,  -- Unique in the file.
  pid INTEGER NOT NULL,
  tid INTEGER NOT NULL,         -- The kernel reuses these.
  name VARCHAR NOT NULL,        -- The last one that it had.
  start_ts BIGINT NOT NULL,
  end_ts BIGINT NOT NULL
);

-- A thread's total in one state. A thread's rows add up to end_ts - start_ts.
CREATE TABLE thread_time (
  thread_id UINTEGER NOT NULL,
  tid INTEGER NOT NULL,
  state VARCHAR NOT NULL,
  ns BIGINT NOT NULL
);

-- A file of code, or a pseudo-module: [kernel], [vdso], [jit].
CREATE TABLE modules (
  module_id UINTEGER NOT NULL,
  path VARCHAR NOT NULL,  -- As the process saw it.
  build_id VARCHAR        -- In hex.
);

-- A distinct place in the code.
CREATE TABLE locations (
  location_id UINTEGER NOT NULL,
  module_id UINTEGER,  -- NULL for a frame such as [truncated].
  address UBIGINT      -- As the module's own symbols count; for a caller, within its call. NULL in the kernel.
);

-- A function at a location. A location has one row, and one more for each inlined call.
CREATE TABLE frames (
  location_id UINTEGER NOT NULL,
  depth UINTEGER NOT NULL,  -- 0 for the function itself, then the inlined ones, outermost first.
  name VARCHAR NOT NULL,    -- As in stacks.frames. MODULE+0xADDRESS if it has no name.
  file VARCHAR,
  line UINTEGER
);

-- A distinct stack of locations. Paths that differ only within their functions share a stack.
CREATE TABLE paths (
  path_id UINTEGER NOT NULL,
  stack_id UINTEGER NOT NULL,
  locations UINTEGER[] NOT NULL  -- Root first.
);

-- A distinct stack of function names.
CREATE TABLE stacks (
  stack_id UINTEGER NOT NULL,
  frames VARCHAR[] NOT NULL,  -- Root first. Kernel frames end in _[k].
  complete BOOLEAN NOT NULL   -- Whether it reaches its root.
);

-- A futex.
CREATE TABLE locks (
  lock_id UINTEGER NOT NULL,
  pid INTEGER NOT NULL,      -- The first process that waited on it.
  address UBIGINT NOT NULL,  -- In that process.
  shared BOOLEAN NOT NULL,   -- Whether it lies in a shared mapping.
  name VARCHAR               -- The global variable that holds it.
);

-- What the view `samples` is made of.
CREATE TABLE sample_rows (
  ts BIGINT NOT NULL,
  dur BIGINT NOT NULL,
  thread_id UINTEGER NOT NULL,
  event VARCHAR NOT NULL,
  state VARCHAR NOT NULL,
  weight BIGINT NOT NULL,
  path_id UINTEGER NOT NULL
);

-- What the view `waits` is made of. `samples` holds these rows too.
CREATE TABLE wait_rows (
  ts BIGINT NOT NULL,
  dur BIGINT NOT NULL,
  weight BIGINT NOT NULL,
  thread_id UINTEGER NOT NULL,
  state VARCHAR NOT NULL,
  runqueue_ns BIGINT,
  throttled_ns BIGINT NOT NULL,
  syscall VARCHAR,
  lock_id UINTEGER,
  path_id UINTEGER NOT NULL,
  waker_kind VARCHAR,
  waker_thread_id UINTEGER,
  waker_path_id UINTEGER,
  ended BOOLEAN NOT NULL
);

-- A kind of loss.
CREATE TABLE losses (
  cause VARCHAR NOT NULL,
  count UBIGINT NOT NULL,
  remedy VARCHAR NOT NULL
);
