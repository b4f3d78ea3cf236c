#include <fmt/core.h>

#include <algorithm>

#include "export/export_fixture.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

// Each thread's states, by the rules of Perfetto's importer: "0 Running@0, 100 S, 400 R<8". It also
// checks what that counts as errors.
class Replay {
 public:
  explicit Replay(const Decoded& trace) {
    std::vector<std::pair<std::int64_t, const Decoded*>> events;
    for (const Decoded* bundle : trace.all("ftrace_events")) {
      std::int64_t& latest = latest_[(*bundle)["cpu"].number()];
      for (const Decoded* event : bundle->all("event")) {
        EXPECT_GE(time_of(*event), std::exchange(latest, time_of(*event)));
        events.emplace_back((*bundle)["cpu"].number(), event);
      }
    }
    std::stable_sort(events.begin(), events.end(), [](const auto& a, const auto& b) {
      return time_of(*a.second) < time_of(*b.second);
    });
    for (const auto& [cpu, event] : events) play(cpu, *event);
  }

  std::string of(std::int64_t tid) {
    std::string text;
    for (const auto& [ts, state] : states_[tid]) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", ts, state);
    }
    return text;
  }

 private:
  static std::int64_t time_of(const Decoded& event) {
    return event["timestamp"].number() - kSecond;
  }

  void play(std::int64_t cpu, const Decoded& event) {
    const std::map<std::int64_t, std::string> names{{0, "R"}, {1, "S"}, {2, "D"}, {16, "X"}};
    const std::int64_t ts = time_of(event);
    if (const Decoded& change = event["sched_switch"]; !change.fields.empty()) {
      const std::int64_t next = change["next_pid"].number();
      EXPECT_EQ(std::exchange(running_[cpu], next), change["prev_pid"].number()) << "at " << ts;
      states_[change["prev_pid"].number()][ts] = names.at(change["prev_state"].number());
      states_[next][ts] = fmt::format("Running@{}", cpu);
    } else if (const Decoded& wake = event["sched_waking"]; !wake.fields.empty()) {
      const std::string waker = event["common_flags"].number() != 0 ? "irq" : event["pid"].value;
      states_[wake["pid"].number()][ts] = "R<" + waker;
    } else {
      states_[event["sched_blocked_reason"]["pid"].number()].rbegin()->second += "(io)";
    }
  }

  std::map<std::int64_t, std::int64_t> latest_, running_;               // By CPU.
  std::map<std::int64_t, std::map<std::int64_t, std::string>> states_;  // By tid and time.
};

class PerfettoExport : public ReadingTest {
 protected:
  void SetUp() override { DWELL_SKIP_FOR(lack_of_protoc()); }

  Decoded exported(const Words& filters = {}) {
    return decode_perfetto(output(Words{"export", "--format", "perfetto"} + filters));
  }
};

using Weights = std::map<std::string, std::int64_t>;

TEST_F(PerfettoExport, ATracesSpansBecomeSchedulerEvents) {
  given(traced(R"(0 thread 1 | 0 thread 2 state=sleeping | 0 run 1 cpu=1
                  100 wake 2 by=1 to=1 | 150 run 2 cpu=1 | 200 block 2 state=iowait next=1
                  300 wake 2 kind=disk to=3 | 320 run 2 cpu=3 | 400 block 2 state=dead
                  500 end)"));
  Replay whole(exported());
  EXPECT_EQ(whole.of(1), "0 Running@1, 150 R, 200 Running@1, 500 R");
  EXPECT_EQ(whole.of(2), "0 S, 100 R<1, 150 Running@1, 200 D(io), 300 R<irq, 320 Running@3, 400 X");
  Replay part(exported({"--tid", "2", "--from", "50ns", "--to", "250ns"}));
  EXPECT_EQ(part.of(2), "50 S, 100 R<1, 150 Running@1, 200 D");
  EXPECT_EQ(part.of(1), "");
}

TEST_F(PerfettoExport, ASpanWithoutACpuGetsAFreeOne) {
  RecordingBuilder builder = traced("0 thread 1 | 100 block 1 | 200 end");
  for (SpanRow& span : builder.batch().trace.spans) span.cpu = UINT16_MAX;
  given(builder);
  EXPECT_EQ(Replay(exported()).of(1), "0 Running@0, 100 S");
}

TEST_F(PerfettoExport, ASampledRecordingRunsBetweenItsWaits) {
  given(shop());
  const Decoded trace = exported();
  Replay replay(trace);
  EXPECT_EQ(replay.of(7), "0 Running@0, 100 S, 400 R<8, 450 Running@0, 500 R");
  EXPECT_EQ(replay.of(8), "0 Running@1, 500 R");

  const std::vector<const Decoded*> edges = trace.all("track_event");
  ASSERT_EQ(edges.size(), 2U);
  EXPECT_EQ((*edges[0])["name"].value, "sleeping in futex");
  std::string notes;
  for (const Decoded* note : edges[0]->all("debug_annotations")) {
    notes += (*note)["name"].value + "=" + (*note)["string_value"].value + " ";
  }
  EXPECT_EQ(notes, "waker_kind=thread waker_thread=worker waker_stack=start ");
  EXPECT_EQ((*trace.all("threads").at(1))["name"].value, "worker");
  EXPECT_EQ((*trace.all("threads").at(1))["tgid"].number(), 7);
}

TEST_F(PerfettoExport, StacksKeepTheirWeightsAndEvents) {
  given(shop_with_allocations());
  const Decoded trace = exported();
  EXPECT_EQ(
      perfetto_stacks(trace, "wall"),
      (Weights{{"main;parse;peek", 150}, {"main;lock;schedule_[k]", 350}, {"start;work", 500}}));
  EXPECT_EQ(perfetto_stacks(trace, "alloc_space"), (Weights{{"start;work", 4096}}));
  EXPECT_EQ(trace.all("perf_sample").size(), 3U);
  EXPECT_EQ(perfetto_stacks(exported({"--state", "sleeping", "--no-kernel"}), "wall"),
            (Weights{{"main;lock", 300}}));
}

TEST_F(PerfettoExport, ThreadsThatShareATidOrHaveNoneStayApart) {
  RecordingBuilder builder;
  builder.thread(5, "first").sample(5, 0, 10, "f").thread(5, "second").sample(5, 20, 10, "g");
  given(builder.thread(0, "").sample(0, 25, 10, "h"));
  const Decoded trace = exported();
  std::string threads;
  for (const Decoded* thread : trace.all("threads")) {
    threads += (*thread)["tid"].value + ":" + (*thread)["name"].value + " ";
  }
  EXPECT_EQ(threads, "5:first 5000001:second (tid 5) 5000002: ");
  EXPECT_EQ(Replay(trace).of(5), "0 Running@0, 10 X");
}

TEST_F(PerfettoExport, ItSaysWhenUnsampledWaitsLookLikeRunning) {
  given(RecordingBuilder().sample(1, 0, 10, "f").wait(1, 10, 10, "g", {.weight = 1000}));
  EXPECT_THAT(attempt({"export", "-o", "t.pftrace"}).err,
              HasSubstr("990 ns of waits that were not sampled are drawn as running"));
}

}  // namespace
}  // namespace dwell::test
