// A trace, a request, and an answer that can be worked out on paper.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "support/scratch.h"
#include "traces/trace.h"
#include "web/api.h"

namespace dwell::test {
namespace {

class Viewer {
 public:
  explicit Viewer(const RecordingBuilder& builder)
      : file_(Recording(builder.write(scratch_ / "a.dwell"))) {}
  explicit Viewer(std::string_view trace) : Viewer(traced(trace)) {}

  // The values at these JSON paths, without quotes.
  std::string ask(const std::string& route, const std::string& query,
                  const std::vector<std::string>& paths) {
    const std::string body = api_.answer("timeline/" + route, {.query = query}).body;
    std::string values;
    for (const std::string& path : paths) {
      const Result value = file_.recording().query(
          "SELECT coalesce(json_extract($1::JSON, $2::VARCHAR)::VARCHAR, '-')",
          {body, "$." + path});
      if (!values.empty()) values += ' ';
      for (const char letter : value.text(0, 0)) {
        if (letter != '"' && (letter != ' ' || !values.ends_with(','))) values += letter;
      }
    }
    return values;
  }

  std::string event(const std::string& query) {
    return ask("event", query, {"event.kind", "event.lane", "event.at", "event.dur"});
  }

 private:
  ScratchDir scratch_;
  ServedFile file_;
  JsonApi api_{all_routes(), file_, nullptr, {}};
};

// Thread 7 (thread_id 1) waits in a futex for thread 9 (2), which waits for the disk.
constexpr std::string_view kChain = R"(
    0 thread 7 name=waiter cpu=0 | 0 thread 9 name=holder cpu=1
    90 enter 7 futex 0x1000 0 | 100 block 7 stack=main;lock
    190 enter 9 read 3 | 200 block 9 state=iowait stack=main;load
    590 request sda read 4096 dur=380 queue=5 by=9
    600 wake 9 kind=disk | 605 irq nvme dur=10 cpu=1 | 620 run 9 | 630 exit 9 -5
    700 hit app:ready {"n":1} by=9 cpu=1
    800 wake 7 by=9 stack=main;unlock | 850 run 7 | 860 exit 7 0
    1000 end)";

TEST(TimelineTracks, PutTheMostActiveThreadFirst) {
  EXPECT_EQ(Viewer(kChain).ask(
                "tracks", "", {"duration", "traced", "cpus", "threads[*].name", "devices[*].name"}),
            "1000 true 2 [holder,waiter] [sda]");
}

TEST(TimelineTracks, HaveNoCpuForEventsThatNameNone) {
  RecordingBuilder builder = traced("0 thread 7 | 50 hit app:ready {} by=7 cpu=65535 | 100 end");
  for (SpanRow& span : builder.batch().trace.spans) span.cpu = UINT16_MAX;
  Viewer viewer(builder);
  EXPECT_EQ(viewer.ask("tracks", "", {"hits", "cpus"}), "true 1");
  EXPECT_EQ(viewer.ask("event", "thread=1&at=10", {"event.shade", "event.on_cpu"}), "running -");
}

TEST(TimelineLanes, GiveWideEventsOneByOne) {
  EXPECT_EQ(Viewer(kChain).ask("lanes", "lanes=states:1,calls:2,irqs:1,turns:0,thread_hits:2",
                               {"lanes.*.events"}),
            "[[[0,100,0],[100,700,3,2],[800,50,1],[850,150,0]],[[190,440,1,read]],"
            "[[595,10,0,nvme]],[[0,100,0,1],[100,750,2],[850,150,0,1]],[[700,0,0,app:ready]]]");
}

TEST(TimelineLanes, SumUpWhatIsNarrowerThanAColumn) {
  // Of 250 ns, 100 are 14/35, 150 are 21/35 (l) and 50 are 7/35.
  EXPECT_EQ(Viewer(kChain).ask("lanes", "lanes=states:1&columns=4",
                               {"step", "lanes.*.events", "lanes.*.shares"}),
            "250 [[[100,700,3,2]]] [[e00l,0007,,,,,,]]");
}

TEST(TimelineLanes, GiveACurvesMeanAndItsExtremes) {
  Viewer viewer(kChain);
  EXPECT_EQ(viewer.ask("lanes", "lanes=busy:0&columns=2",
                       {"lanes.*.mean", "lanes.*.low", "lanes.*.high"}),
            "[[0.6,1.06]] [[0,0]] [[2,2]]");
  EXPECT_EQ(viewer.ask("lanes", "lanes=depth:0,throughput:0&columns=5", {"lanes.*.high"}),
            fmt::format("[[0,1,1,0,0],[0,{0},{0},0,0]]", 4096 * kMillisecond / 380));
}

TEST(TimelineLanes, ShowOtherTasksAndGaps) {
  Viewer viewer("0 thread 7 | 100 run other | 200 run 7 | 300 gap | 500 block 7 | 600 end");
  EXPECT_EQ(viewer.ask("lanes", "lanes=turns:0", {"lanes.*.events"}),
            "[[[0,100,0,1],[100,100,1],[200,300,3],[500,100,2]]]");
  EXPECT_EQ(viewer.ask("lanes", "", {"gaps"}), "[[200,100,0]]");
  EXPECT_EQ(viewer.ask("lanes", "end=150&columns=15", {"gaps"}), "[]");
}

TEST(TimelineLanes, AreTheSameOnceAllAreRead) {
  const std::string all = "lanes=states:1,states:2,calls:1,turns:1,irqs:0,busy:0,requests:0";
  Viewer ahead(kChain);
  while (ahead.ask("read_ahead", "", {"complete"}) != "true") {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(ahead.ask("lanes", all, {"lanes"}), Viewer(kChain).ask("lanes", all, {"lanes"}));
}

TEST(TimelineEvent, HasItsCallItsWakerAndBothStacks) {
  EXPECT_EQ(
      Viewer(kChain).ask("event", "thread=1&at=400",
                         {"event.shade", "call.name", "call.args[0]", "wait.dur",
                          "wait.runqueue_ns", "waker", "stack[*].name", "waker_stack[*].name"}),
      "sleeping futex 0x1000 750 50 {kind:thread,thread:2,ts:800} [main,lock] [main,unlock]");
}

TEST(TimelineEvent, DescribesTheOtherKinds) {
  Viewer viewer(kChain);
  EXPECT_EQ(viewer.ask("event", "thread=2&at=190&kind=syscall", {"call.error", "stack[*].name"}),
            "EIO [main,load]");
  EXPECT_EQ(viewer.ask("event", "device=sda&at=300", {"event.bytes", "queue_ns", "thread"}),
            "4096 5 2");
  EXPECT_EQ(viewer.ask("event", "at=700&kind=hit", {"event.name", "thread"}), "app:ready 2");
  EXPECT_EQ(viewer.ask("event", "cpu=0&at=400", {"event.shade", "thread", "stack[*].name"}),
            "idle 1 [main,lock]");
}

TEST(TimelineEvent, IsFoundFromWhateverALinkKnows) {
  Viewer viewer(kChain);
  EXPECT_EQ(viewer.event("at=100&dur=750&thread=1&kind=wait"), "wait states:1 100 750");
  EXPECT_EQ(viewer.event("at=100&dur=750&thread=1"), "wait states:1 100 750");
  EXPECT_EQ(viewer.event("at=820&thread=1&kind=wait"), "wait states:1 100 750");
  EXPECT_EQ(viewer.event("at=90&thread=1"), "syscall calls:1 90 770");
  EXPECT_EQ(viewer.event("at=190"), "syscall calls:2 190 440");
  EXPECT_EQ(viewer.event("at=595&kind=irq"), "irq irqs:1 595 10");
  EXPECT_EQ(viewer.event("at=210&thread=2&kind=block"), "block requests:0 210 380");
  EXPECT_EQ(viewer.event("at=900&thread=1&kind=syscall"), "moment states:1 900 0");
  EXPECT_EQ(viewer.event("at=333"), "- - - -");
  EXPECT_EQ(viewer.event("at=570&within=40&thread=2&kind=span"), "span states:2 600 20");
}

TEST(TimelineEvent, OfTheIdleTaskIsOnItsCpusTrack) {
  Viewer viewer("0 thread 7 | 10 block 7 | 50 hit app:tick {} by=idle cpu=0 | 100 end");
  EXPECT_EQ(viewer.event("at=50&kind=hit"), "hit cpu_hits:0 50 0");
}

TEST(TimelineEvent, StepsToItsNeighbours) {
  Viewer viewer(kChain);
  EXPECT_EQ(viewer.event("thread=1&kind=span&at=100&move=next"), "span states:1 800 50");
  EXPECT_EQ(viewer.event("thread=1&kind=wait&at=100&move=next"), "span states:1 850 150");
  EXPECT_EQ(viewer.event("thread=1&kind=wait&at=100&move=previous"), "span states:1 0 100");
  EXPECT_EQ(viewer.event("thread=1&kind=span&at=0&move=previous"), "- - - -");
}

TEST(TimelineEvent, LeadsFromWakerToWakerDownToTheInterrupt) {
  Viewer viewer(kChain);
  EXPECT_EQ(viewer.ask("event", "thread=1&at=400&move=waker", {"event.lane", "event.at", "cursor"}),
            "states:2 620 800");
  EXPECT_EQ(viewer.event("thread=2&kind=span&at=620&move=waker"), "irq irqs:1 595 10");
}

TEST(TimelineEvent, LeadsToItsCallsEdges) {
  Viewer viewer(kChain);
  EXPECT_EQ(viewer.ask("event", "thread=1&at=400&move=entry", {"event.name", "cursor"}),
            "futex 90");
  EXPECT_EQ(viewer.ask("event", "thread=1&at=400&move=exit", {"event.name", "cursor"}),
            "futex 860");
  EXPECT_EQ(viewer.event("thread=1&at=900&move=exit"), "- - - -");
}

TEST(TimelineEvent, SaysWhenItsStackIsThatOfASimilarWait) {
  Viewer viewer(R"(0 thread 7 | 10 block 7 stack=main;nap | 20 wake 7 kind=timer | 21 run 7
                   30 block 7 | 40 wake 7 kind=timer | 41 run 7
                   50 block 7 | 60 wake 7 kind=network | 61 run 7 | 70 end)");
  EXPECT_EQ(viewer.ask("event", "thread=1&at=30", {"stack_of", "stack[*].name"}),
            "similar wait [main,nap]");
  EXPECT_EQ(viewer.ask("event", "thread=1&at=50", {"stack"}), "[]");
}

TEST(TimelineWhy, TilesTheWaitWithWhatHeldItUp) {
  EXPECT_EQ(Viewer(kChain).ask("why", "thread=1&at=100&dur=750",
                               {"segments", "stories[0].cause", "stories[0].links[*].name"}),
            "[[100,100,2,running,code],[200,400,2,iowait,disk],[600,20,2,runnable,cpu],"
            "[620,180,2,running,code],[800,50,1,runnable,cpu]] disk [waiter,holder]");
}

TEST(TimelineWhy, KeepsALongStallExactAmongTooManySegments) {
  std::string trace = "0 thread 7 cpu=0 | 0 thread 9 cpu=1 | 0 block 7\n";
  for (int ts = 10; ts < 30'000; ts += 10) {
    trace += fmt::format("{} block 9 | {} wake 9 kind=timer | {} run 9\n", ts, ts + 1, ts + 2);
  }
  Viewer viewer(trace +
                "30000 block 9 state=iowait | 50000 wake 9 kind=disk | 50000 run 9 | "
                "50010 wake 7 by=9 | 50010 run 7 | 50020 end");
  EXPECT_EQ(viewer.ask("why", "thread=1&at=0&dur=50010", {"coarse", "total_ns", "segments"}),
            "true 50010 [[0,30000,2,running,code],[30000,20000,2,iowait,disk],"
            "[50000,10,2,running,code]]");
}

TEST(TimelineOfSamples, HasTheRecordedWaitsAndTheSamples) {
  Viewer viewer(RecordingBuilder()
                    .thread(7, "waiter")
                    .thread(9, "holder")
                    .wait(9, 0, 100, "main;nap", {.waker_kind = WakerKind::timer})
                    .sample(9, 300, 400, "main;compute")
                    .wait(7, 50, 400, "main;lock",
                          {.runqueue_ns = 50, .waker_tid = 9, .waker_stack = "main;unlock"}));
  EXPECT_EQ(viewer.ask("tracks", "", {"traced", "cpus"}), "false 0");
  EXPECT_EQ(viewer.ask("lanes", "lanes=states:0,samples:1", {"lanes.*.events"}),
            "[[[50,350,3,1],[400,50,1]],[[300,0,0]]]");
  EXPECT_EQ(viewer.ask("event", "thread=1&at=300&kind=sample", {"stack[*].name"}),
            "[main,compute]");
  EXPECT_EQ(viewer.event("thread=0&at=50&move=waker"), "moment states:1 400 0");
  EXPECT_EQ(viewer.ask("why", "thread=0&at=50&dur=400", {"segments"}),
            "[[50,50,1,sleeping,timer],[100,300,1,running,code],[400,50,0,runnable,cpu]]");
}

TEST(TimelineRoutes, RefuseWhatTheyCannotRead) {
  Viewer viewer(kChain);
  for (const char* query : {"lanes=states", "lanes=moods:1", "start=5&end=5", "columns=0"}) {
    EXPECT_THROW(viewer.ask("lanes", query, {}), UsageError) << query;
  }
  for (const char* query : {"thread=1", "at=1&thread=5", "at=1&device=sdz", "at=1&kind=mood"}) {
    EXPECT_THROW(viewer.ask("event", query, {}), UsageError) << query;
  }
}

}  // namespace
}  // namespace dwell::test
