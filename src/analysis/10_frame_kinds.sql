-- A row of `frames`, and whose code it is. Reports use it to name a stack by the program's own
-- function rather than by the library or kernel function in which every such stack ends.
CREATE VIEW frame_kinds AS
SELECT location_id,  -- Joins locations.
       depth,        -- As in frames.
       name,         -- As in frames.
       address,      -- As in locations.
       parse_filename(file) || ':' || line AS source,  -- As in shop.cpp:42.
       NOT regexp_matches(name, '\+0x[0-9a-f]+$') AS named,  -- False for MODULE+0xADDRESS.
       CASE
         WHEN regexp_matches(name, '^_*(entry_SYSCALL|do_syscall_64|x64_sys_call|bpf_(prog|trace)_|traceiter_|(preempt_)?schedule(_common|_irq)?_\[|finish_task_switch).*k\]$')
           THEN 'glue'
         WHEN ends_with(name, '_[k]') THEN 'kernel'
         WHEN module_id IS NULL AND regexp_full_match(name, '\[.*\]') THEN 'marker'
         WHEN regexp_matches(path, '^\[vdso\]$|(^|/)(ld|lib(c|m|dl|rt|pthread|gcc_s|gomp|stdc\+\+|c\+\+(abi)?))[-.][^/]*$')
           OR regexp_matches(file, '^/rustc/|^/usr/include/|/include/c\+\+/|(^|/)sysdeps/')
           OR regexp_matches(name, '^(__|_start$|_dl_|_IO_|_int_|pthread_|<?(std|core|alloc)::|(runtime|syscall)\.)|@plt$')
           -- Every wait of PostgreSQL's ends in these, be it for a client or for a lock.
           OR regexp_full_match(name, 'WaitEventSetWait(Block)?|(Wait|Set)Latch(OrSocket)?|Proc(Sleep|(Lock)?Wakeup)|WaitOnLock|LockAcquire(Extended)?|PGSemaphore(Lock|Unlock)')
           -- A C library that is linked statically.
           OR (file IS NULL AND regexp_full_match(name, 'clone3?|start_thread|syscall|p?(read|write)(64|v)?|p?poll|p?select|epoll_p?wait|(clock_)?nanosleep|u?sleep|f(data)?sync|malloc|free'))
           THEN 'runtime'
         ELSE 'own'
       END AS kind  -- own, runtime (the language's libraries), kernel, glue (the kernel's way into a call and into the scheduler) or marker (such as [truncated]).
FROM frames
LEFT JOIN locations USING (location_id)
LEFT JOIN modules USING (module_id);
