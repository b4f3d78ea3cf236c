// A recording with rows in every table, to be altered as a stranger might.
#pragma once

#include <memory>

#include "reading/reading_fixture.h"
#include "store/database.h"
#include "traces/trace.h"

namespace dwell::test {

class StrangerTest : public ReadingTest {
 protected:
  StrangerTest() {
    RecordingBuilder builder = traced(R"(
        0 thread 1 name=main | 0 thread 2 name=worker cpu=1 | 0 run 1 | 0 run 2 cpu=1
        1ms affinity 1 3 | 1ms sample 1 1ms main;compute | 2ms hit drv:send {"tag":1} by=1
        3ms enter 1 futex 4096 128 | 4ms block 1 stack=main;lock;futex_wait_[k]
        5ms sample 2 30ms start;work | 20ms irq timer dur=1ms cpu=1
        30ms request sda read 4096 dur=5ms by=2 | 31ms hit drv:done {"tag":1}
        40ms enter 2 futex 4096 129 1 | 41ms wake 1 by=2 cpu=1 to=0 stack=start;unlock
        42ms exit 2 1 | 43ms run 1 cpu=0 | 44ms exit 1 0 stack=main;lock
        50ms block 2 stack=start;nap | 90ms request sda write 512 dur=5ms by=1 | 100ms end)");
    builder.meta("target", "app").meta("backend", "bpf").meta("duration_ns", "100000000");
    given(builder.loss("stacks", 1, "a lower -F"));
  }

  // Its tables go by their bare names.
  std::unique_ptr<Database> opened() const {
    auto database = std::make_unique<Database>();
    database->query("ATTACH '" + path_ + "' AS recording; USE recording");
    return database;
  }

  const std::string path_ = dir_ / "recording.dwell";
};

}  // namespace dwell::test
