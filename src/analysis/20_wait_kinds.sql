-- A stack at which threads slept, and what for. The system call decides; for a futex, which
-- serves locks and conditions alike, the innermost functions do. What is not recognised is
-- `other`, and never counts as a wait for work.
CREATE VIEW wait_kinds AS
WITH places AS (
  SELECT stack_id, arg_max(syscall, ns) AS syscall
  FROM (SELECT stack_id, syscall, sum(weight) AS ns
        FROM all_waits WHERE state = 'sleeping' GROUP BY ALL)
  GROUP BY stack_id
),
-- pthread_join leaves no frame of its own in a stripped C library, but its waker is exiting.
joins AS (
  SELECT DISTINCT w.stack_id
  FROM all_waits w JOIN all_stacks waker ON waker.stack_id = w.waker_stack_id
  WHERE list_contains(waker.frames, 'do_exit_[k]')
),
described AS (
  SELECT stack_id, coalesce(syscall, '') AS call, syscall,
         CASE WHEN syscall IS NULL OR regexp_matches(syscall, 'futex|poll|select|restart')
              THEN ';' || array_to_string(frames[-24:], ';') || ';' ELSE '' END AS calls
  FROM places JOIN all_stacks USING (stack_id)
),
classified AS (
  SELECT stack_id, syscall,
         CASE
           WHEN regexp_matches(calls, ';_*(GI_+)?(lll_lock_wait|pthread_(mutex|rwlock)_\w*lock|take_gil;|ProcSleep;|ObjectMonitor::[eE]nter|runtime\.lock2)|::(lock|read|write)_contended;')
             THEN 'lock'
           WHEN call LIKE '%nanosleep%'
             OR regexp_matches(calls, ';(JVM_Sleep\w*|pg_usleep|do_nanosleep_\[k\]);')
             THEN 'sleep'
           WHEN call IN ('wait4', 'waitid', 'waitpid')
             OR regexp_matches(calls, ';_*(pthread_\w*join\w*|std::thread::join|do_wait_\[k\]);')
             OR (call LIKE 'futex%' AND stack_id IN (FROM joins))
             THEN 'child'
           WHEN regexp_matches(calls, ';_*(pthread_cond_\w*wait|runtime\.notet?sleep|gomp_\w*barrier_wait)|(condition_variable|Condvar)::wait|::park(_timeout)?;')
             THEN 'condition'
           WHEN regexp_matches(call, 'poll|select') OR regexp_matches(calls, ';(ep_poll|do_sys_poll|do_select)_\[k\];')
             THEN 'poll'
           WHEN call IN ('accept', 'accept4') THEN 'accept'
           WHEN call IN ('pause', 'rt_sigsuspend', 'rt_sigtimedwait') THEN 'signal'
           ELSE 'other'
         END AS kind
  FROM described
)
SELECT stack_id,
       syscall,  -- The one in which most time was spent there.
       kind,     -- lock, sleep, child (a join, or a wait for a process), condition, poll, accept, signal or other.
       kind NOT IN ('lock', 'sleep', 'other') AS for_work  -- Whether a thread with nothing to do waits like this.
FROM classified;
