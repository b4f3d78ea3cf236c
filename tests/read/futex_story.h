// The fixtures of perf script's tracepoints and of ftrace all tell one story: `reader` waits on a
// futex until `the writer` wakes it, and then writes a block.
#pragma once

#include <gtest/gtest.h>

#include "read/imported.h"

namespace dwell::test {

inline void expect_futex_story(const Imported& file) {
  EXPECT_EQ(file.losses(), "");
  EXPECT_EQ(file.number("SELECT count(*) FROM events"), 11);
  EXPECT_EQ(file.answer("SELECT tid, name FROM threads ORDER BY tid"), "10 reader | 11 the writer");
  EXPECT_EQ(file.answer("SELECT tid, ts, dur, state, runqueue_ns, waker_tid, syscall FROM waits"),
            "10 10000 340000 sleeping 40000 11 futex");
  EXPECT_EQ(file.answer("SELECT tid, name, dur, args[1], ret FROM syscalls ORDER BY ts"),
            "10 futex 360000 32512 0 | 11 futex 20000 32512 1");
  EXPECT_EQ(file.answer("SELECT waker_tid, woken_tid, address FROM futex_wakes"), "11 10 32512");
  EXPECT_EQ(file.answer("SELECT dur, bytes, tid FROM block_io"), "200000 4096 10");
  EXPECT_EQ(file.answer("SELECT dur, cpu, name FROM irqs"), "20000 1 ahci[0000:00:1f.2]");
}

}  // namespace dwell::test
