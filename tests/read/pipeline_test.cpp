// What the pipeline does for a file that it does not for a recorder.
#include "ingest/pipeline.h"

#include <gmock/gmock.h>

#include "base/temporary.h"
#include "read/import.h"
#include "store/recording.h"

namespace dwell::test {
namespace {

constexpr Tid kThread{7};

class ImportedPipeline : public testing::Test {
 protected:
  ImportedPipeline() {
    sink_.begin(1000);
    sink_.on(ThreadStart{.ts = 1000, .pid = Pid{7}, .tid = kThread, .name = "app"});
  }

  std::vector<const NamedFrame*> stack(std::initializer_list<const char*> kernel,
                                       std::initializer_list<const char*> user) {
    std::vector<const NamedFrame*> all;
    for (const char* name : kernel) all.push_back(frames_.intern({.name = name, .kernel = true}));
    for (const char* name : user) all.push_back(frames_.intern({.name = name}));
    return all;
  }

  // The first column of each row.
  std::vector<std::string> answer(const std::string& query) {
    if (!recording_) {
      pipeline_.finish(5000);
      recording_.emplace(path_of_descriptor(pipeline_.take_temporary()));
    }
    const Result result = recording_->query(query);
    std::vector<std::string> rows;
    rows.reserve(result.rows());
    for (std::size_t row = 0; row < result.rows(); ++row) {
      rows.push_back(to_text(result.value(row, 0)));
    }
    return rows;
  }

  FrameTable frames_;
  Pipeline pipeline_{{.queue_bytes = 1 << 18, .imported = true, .temporary = true}};
  Sink& sink_ = pipeline_.sink();
  std::optional<Recording> recording_;
};

using testing::ElementsAre;

TEST_F(ImportedPipeline, OtherEventsKeepEveryWeightAndAddNoWallTime) {
  sink_.on(Sample{.ts = 1100, .weight = 0, .tid = kThread, .event = "objects"});
  sink_.on(
      Sample{.ts = 1200, .weight = -5, .tid = kThread, .event = "bytes", .labels = R"({"a":1})"});
  EXPECT_THAT(answer("SELECT concat_ws(' ', ts, dur, event, weight, labels->>'a') FROM samples "
                     "ORDER BY ts"),
              ElementsAre("100 0 objects 0", "200 0 bytes -5 1"));
  EXPECT_THAT(answer("SELECT state || ns FROM thread_time"), ElementsAre("unknown4000"));
  EXPECT_THAT(answer("FROM meta WHERE key = 'start_realtime_ns'"), ElementsAre());
}

TEST_F(ImportedPipeline, FramesKeepWhatTheSourceKnows) {
  const std::array named{
      frames_.intern({.name = "f", .module = "/bin/app", .file = "app.c", .line = 3}),
      frames_.intern({.module = "/lib/libz.so", .address = FileAddress{0x1f}}),
      frames_.intern({.module = "/lib/libz.so"}), frames_.intern({})};
  sink_.on(Sample{
      .weight = 1, .tid = kThread, .stack = {.named = named, .truncated = true}, .event = "n"});
  EXPECT_THAT(answer("SELECT array_to_string(frames, ';') || ' ' || complete FROM stacks"),
              ElementsAre("[truncated];[unknown];[libz.so];libz.so+0x1f;f false"));
  EXPECT_THAT(answer("SELECT path || file || line FROM frames JOIN locations USING (location_id) "
                     "JOIN modules USING (module_id) WHERE name = 'f'"),
              ElementsAre("/bin/appapp.c3"));
  EXPECT_THAT(answer("SELECT count FROM losses"), ElementsAre("1"));
}

TEST_F(ImportedPipeline, KernelNamesDecideWhatWokeAThread) {
  const std::array wakers{
      stack({"perf_trace_sched_wakeup", "hrtimer_wakeup", "asm_sysvec_apic_timer", "vfs_read"},
            {"bystander"}),
      stack({"try_to_wake_up", "futex_wake"}, {"unlock", "main"})};
  Nanos ts = 1000;
  for (const auto& waker : wakers) {
    sink_.on(Wait{.ts = ts += 100,
                  .dur = 50,
                  .weight = 50,
                  .tid = kThread,
                  .waker = Waker{.tid = kThread, .stack = {.named = waker}}});
  }
  EXPECT_THAT(answer("SELECT concat_ws(' ', waker_kind, waker_tid, array_to_string(frames, ';')) "
                     "FROM waits JOIN stacks s ON s.stack_id = waker_stack_id ORDER BY ts"),
              ElementsAre("timer asm_sysvec_apic_timer_[k];hrtimer_wakeup_[k]",
                          "thread 7 main;unlock;futex_wake_[k];try_to_wake_up_[k]"));
}

TEST_F(ImportedPipeline, WaitsForTheWriterAndLosesNothing) {
  const std::vector<const NamedFrame*> named = stack({}, {"main"});
  for (int i = 1; i <= 20'000; ++i) {
    sink_.on(Sample{.weight = 1, .tid = kThread, .stack = {.named = named}, .event = "n"});
    sink_.trace().on(trace::Hit{.ts = 1000, .tid = kThread, .name = "hit", .fields = "{}"});
    if (i % 2000 == 0) pipeline_.tick();
  }
  EXPECT_THAT(answer("SELECT count(*) FROM samples UNION ALL SELECT count(*) FROM events"),
              ElementsAre("20000", "20000"));
  EXPECT_THAT(answer("FROM losses"), ElementsAre());
}

}  // namespace
}  // namespace dwell::test
