// A small recording with a little of everything that an export must carry.
#pragma once

#include "export/other_tools.h"
#include "reading/reading_fixture.h"

namespace dwell::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// `server` runs for 100 ns, sleeps for 300 until `worker` wakes it, is queued for 50 and runs
// for 50.
inline RecordingBuilder shop() {
  RecordingBuilder builder;
  builder.meta("duration_ns", "500")
      .thread(7, "server")
      .thread(8, "worker", 7)
      .sample(7, 0, 100, "main@10;parse@20")
      .sample(8, 0, 500, "start@30;work@40")
      .wait(7, 100, 350, "main@10;lock@50;schedule_[k]",
            {.runqueue_ns = 50, .syscall = "futex", .waker_tid = 8, .waker_stack = "start@30"})
      .sample(7, 450, 50, "main@10;parse@20");
  builder.batch().modules[0].build_id = "abcdef01";
  builder.batch().locations[1].frames = {{"parse", "/src/shop.c", 12}, {"peek", "/src/lex.h", 3}};
  builder.batch().stacks[0].frames = {"main", "parse", "peek"};
  return builder;
}

// The same with 4096 bytes of a second event, which has labels.
inline RecordingBuilder shop_with_allocations() {
  RecordingBuilder builder = shop();
  builder.meta("unit:alloc_space", "bytes").meta("label_unit:size", "bytes");
  builder.batch().samples.push_back({.weight = 4096,
                                     .thread = builder.thread_of(8).id,
                                     .path = builder.path_of("start@30;work@40"),
                                     .event = "alloc_space",
                                     .labels = R"({"route":["/a","/b"],"size":64})"});
  return builder;
}

}  // namespace dwell::test
