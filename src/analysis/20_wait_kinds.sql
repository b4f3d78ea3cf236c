-- A stack at which threads slept, and what for. The system call decides; for a futex, which
-- serves locks and conditions alike, the innermost functions do. What is not recognised is
-- `other`, and never counts as a wait for work.
CREATE VIEW wait_kinds AS
WITH hints AS (
  SELECT location_id,
         CASE
           WHEN regexp_matches(name, '^_*(GI_+)?(lll_lock_wait|pthread_(mutex|rwlock)_\w*lock|take_gil$|ProcSleep$|ObjectMonitor::[eE]nter|runtime\.lock2)')
             OR regexp_matches(name, '^std::.*::(lock|read|write)_contended$') THEN 'lock'
           WHEN name IN ('JVM_Sleep', 'pg_usleep', 'do_nanosleep_[k]') THEN 'sleep'
           WHEN regexp_matches(name, '^_*(pthread_\w*join\w*|std::thread::join|do_wait_\[k\])$') THEN 'child'
           WHEN regexp_matches(name, '^_*(pthread_cond_\w*wait|runtime\.notet?sleep|gomp_\w*barrier_wait|queue_SimpleQueue_get|std::.*((condition_variable|Condvar)::wait|::park))')
             THEN 'condition'
           WHEN name IN ('ep_poll_[k]', 'do_sys_poll_[k]', 'do_select_[k]') THEN 'poll'
           WHEN name = 'do_exit_[k]' THEN 'exit'
         END AS hint
  FROM all_frames WHERE hint IS NOT NULL
),
sleeps AS (
  SELECT stack_id, syscall, sum(weight) AS ns, any_value(path_id) AS path_id,
         arg_max(waker_path_id, weight) AS waker_path_id
  FROM wait_rows JOIN all_paths USING (path_id) WHERE state = 'sleeping' GROUP BY ALL
),
places AS (
  FROM sleeps SELECT stack_id, arg_max(COLUMNS('syscall|path_id'), ns) GROUP BY stack_id
),
hinted AS (
  SELECT path_id, list(hint) AS found
  FROM (SELECT path_id, unnest(locations[-24:]) AS location_id FROM all_paths
        WHERE path_id IN (SELECT unnest([path_id, waker_path_id]) FROM places))
  JOIN hints USING (location_id) GROUP BY path_id
),
classified AS (
  SELECT stack_id, syscall,
         CASE
           WHEN 'lock' IN own.found THEN 'lock'
           WHEN 'sleep' IN own.found OR syscall LIKE '%nanosleep%' THEN 'sleep'
           WHEN syscall IN ('wait4', 'waitid', 'waitpid') OR 'child' IN own.found THEN 'child'
           -- pthread_join leaves no frame of its own in a stripped C library, but its waker exits.
           WHEN syscall LIKE 'futex%' AND 'exit' IN waker.found THEN 'child'
           WHEN 'condition' IN own.found THEN 'condition'
           WHEN regexp_matches(syscall, 'poll|select') OR 'poll' IN own.found THEN 'poll'
           WHEN syscall IN ('accept', 'accept4') THEN 'accept'
           WHEN syscall IN ('pause', 'rt_sigsuspend', 'rt_sigtimedwait') THEN 'signal'
           ELSE 'other'
         END AS kind
  FROM places
  LEFT JOIN hinted own ON own.path_id = places.path_id
  LEFT JOIN hinted waker ON waker.path_id = places.waker_path_id
)
SELECT stack_id,  -- Joins stacks.
       syscall,   -- The one in which most time was spent there.
       kind,      -- lock, sleep, child (a join, or a wait for a process), condition, poll, accept, signal or other.
       kind NOT IN ('lock', 'sleep', 'other') AS for_work  -- Whether a thread with nothing to do waits like this.
FROM classified;
