-- The name of an error, as Linux numbers them on x86, Arm and RISC-V. Those from 512 on are the
-- kernel's own: a signal came, and the call failed with EINTR or was restarted.
CREATE VIEW errno_names AS
WITH lists(first, names) AS (VALUES (1,
   'EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT
    ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG
    ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY
    ELOOP - ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE
    EBADR EXFULL ENOANO EBADRQC EBADSLT - EBFONT ENOSTR ENODATA ETIME ENOSR ENONET ENOPKG
    EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ
    EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS
    ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT
    EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH
    ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS
    ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM
    ENAVAIL EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED
    EKEYREVOKED EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON'),
  (512, 'ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND - ERESTART_RESTARTBLOCK')
),
numbered AS (
  SELECT first + generate_subscripts(words, 1) - 1 AS errno, unnest(words) AS error
  FROM (SELECT first, regexp_split_to_array(names, '\s+') AS words FROM lists)
)
SELECT errno,  -- A call that fails with it returns -errno.
       error   -- Such as EAGAIN.
FROM numbered WHERE error <> '-';

-- All the system calls of one name, in a trace. Every figure is exact.
CREATE VIEW syscall_totals AS
WITH totals AS (
  SELECT name_id, count(*) AS count, sum(dur) AS ns, sum(off_cpu_ns) AS off_cpu_ns,
         quantile_disc(dur, [0.5, 0.99]) AS marks, max(dur) AS max_ns, count_if(moved) AS moved,
         count(*) FILTER (ret BETWEEN -4095 AND -1) AS errors
  FROM syscall_rows GROUP BY name_id
)
SELECT name,                                   -- As in syscalls.
       count,                                  -- The number of calls.
       ns::BIGINT AS ns,                       -- Their time, summed over threads.
       marks[1] AS median_ns,                  -- The median call.
       marks[2] AS p99_ns,                     -- The 99th percentile.
       max_ns,                                 -- The longest.
       (ns - off_cpu_ns)::BIGINT AS cpu_ns,    -- The part of ns in which the thread was on a CPU.
       moved::BIGINT AS moved,                 -- The calls in which it changed CPUs.
       if(name LIKE '%sigreturn', 0, errors) AS errors  -- The calls that failed. A return from a signal handler only passes on the result of what was interrupted.
FROM totals JOIN syscall_names USING (name_id);

-- The system calls of one name that failed with one error, in a trace.
CREATE VIEW syscall_errors AS
SELECT name,                                        -- As in syscalls.
       errno,                                       -- The calls returned -errno.
       coalesce(error, 'errno ' || errno) AS error, -- As in errno_names.
       count                                        -- The number of calls.
FROM (SELECT name_id, -ret AS errno, count(*) AS count FROM syscall_rows
      WHERE ret BETWEEN -4095 AND -1 GROUP BY ALL)
JOIN syscall_names USING (name_id) LEFT JOIN errno_names USING (errno)
WHERE name NOT LIKE '%sigreturn';

-- A system call whose stack is known. Short calls are sampled, so add up `count` and `weight`. In a
-- recording that is no trace a row is a wait within a call, and calls that did not wait are missing.
CREATE VIEW syscall_samples AS
WITH known AS (
  SELECT ts, dur, weight, if(dur > 0, weight / dur, 1) AS count, thread_id, name, ret, path_id
  FROM syscall_stacks JOIN syscall_names USING (name_id)
  UNION ALL
  -- A trace takes a call's stack when the call returns, which the last ones never do.
  SELECT ts, dur, weight, count, thread_id, syscall, NULL, path_id FROM waits
  WHERE syscall IS NOT NULL AND state NOT IN ('runnable', 'throttled')
    AND (NOT ended OR NOT EXISTS (FROM meta WHERE key = 'cpus'))
)
SELECT ts,         -- Where it begins.
       dur,        -- Its length.
       weight,     -- The time that the row stands for.
       count,      -- The number of calls that it stands for.
       thread_id,  -- Joins threads.
       name,       -- As in syscalls.
       ret,        -- As in syscalls. NULL for a wait.
       path_id     -- Joins paths.
FROM known;

-- The system calls of one name that one function made: the innermost that is the program's own,
-- rather than the C library's wrapper. The figures allow for sampling.
CREATE VIEW syscall_callers AS
WITH calls AS MATERIALIZED (FROM syscall_samples),
steps AS (
  SELECT path_id, unnest(locations) AS location_id, generate_subscripts(locations, 1) AS place
  FROM paths WHERE path_id IN (SELECT path_id FROM calls)
),
callers AS (
  SELECT path_id, unnest(arg_max({'caller': name, 'source': source},
           (kind = 'own' AND NOT wraps, kind NOT IN ('kernel', 'glue'), named, place, depth)))
  -- In a static program, only its name tells a wrapper from the program's own functions.
  FROM (SELECT *, source IS NULL AND name IN (SELECT name FROM calls) AS wraps FROM frame_kinds)
  JOIN steps USING (location_id) GROUP BY path_id
),
ranked AS (
  SELECT *, sum(count) OVER (PARTITION BY name, caller ORDER BY dur)
              / sum(count) OVER (PARTITION BY name, caller) AS rank,
            sum(weight) OVER (PARTITION BY name, path_id) AS path_ns
  FROM calls LEFT JOIN callers USING (path_id)
),
-- One lucky sample of a rare short call stands for hundreds. A trace knows that there were fewer.
limits AS (
  FROM (SELECT name_id, count(*) AS all_calls, sum(dur) AS all_ns FROM syscall_rows GROUP BY ALL)
  JOIN syscall_names USING (name_id)
)
SELECT name,                                         -- As in syscalls.
       coalesce(caller, '[no stack]') AS caller,     -- The function.
       least(sum(count), all_calls) AS count,        -- The number of calls.
       bool_or(weight > dur) AS estimated,           -- Whether some of them were not sampled.
       least(sum(weight), all_ns)::BIGINT AS ns,     -- Their time, summed over threads.
       min(dur) FILTER (rank >= 0.5) AS median_ns,   -- The median call.
       min(dur) FILTER (rank >= 0.99) AS p99_ns,     -- The 99th percentile.
       max(dur) AS max_ns,                           -- The longest that was sampled.
       least(sum(if(ret BETWEEN -4095 AND -1 AND name NOT LIKE '%sigreturn', count, 0)), all_calls) AS errors,  -- The calls that failed.
       arg_max(path_id, path_ns) AS path_id,         -- Joins paths: the stack with the most time.
       arg_max_null(source, path_ns) AS source       -- The caller's line on that stack.
FROM ranked LEFT JOIN limits USING (name) GROUP BY name, ranked.caller, all_calls, all_ns;
