// What is asked of a recorder, and what is written, while waits stay open.
#include "ingest/open_waits.h"

#include <gmock/gmock.h>

#include "ingest/feed.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A thread that ran for a second, and has slept since.
class Sleeper final : public Previewer {
 public:
  static Wait wait(Nanos until, bool ended) {
    return {.ts = kSecond,
            .dur = until - kSecond,
            .weight = until - kSecond,
            .tid = kTid,
            .ended = ended,
            .stack = {.placeholder = "nap"}};
  }

  Nanos preview(Sink& /*aside*/) override { return 0; }
  void preview_overdue(Nanos /*age*/, Sink& aside) override {
    ++asked;
    ThreadTimes times{2 * kSecond, kTid};
    times.totals[State::running] = times.totals[State::sleeping] = kSecond;
    aside.on(wait(2 * kSecond, false));
    aside.on(times);
  }

  int asked = 0;
};

class StillOpen : public testing::Test {
 protected:
  StillOpen() {
    collector.begin(0);
    collector.on(ThreadStart{0, kPid, kTid, "main"});
  }

  Chunk commit(Nanos now) {
    Chunk chunk = collector.take_chunk();
    open.add_changes(now, chunk);
    return chunk;
  }

  LossLedger losses{false};
  Collector collector{PipelineOptions{}, losses};
  OpenWaits open{collector};
  Sleeper sleeper;
};

TEST_F(StillOpen, AnIdleThreadIsAskedForAndWrittenOnce) {
  open.look(2 * kSecond, sleeper);
  const Chunk first = commit(2 * kSecond);
  EXPECT_EQ(first.open_waits.begun.size(), 1);
  EXPECT_EQ(first.threads.back().times[State::running], kSecond);
  EXPECT_THAT(first.waits, IsEmpty());
  EXPECT_EQ(collector.totals().waits, 0);

  open.look(60 * kSecond, sleeper);
  const Chunk later = commit(60 * kSecond);
  EXPECT_EQ(sleeper.asked, 1);
  EXPECT_THAT(later.open_waits.begun, IsEmpty());
  EXPECT_THAT(later.threads, IsEmpty());
  EXPECT_EQ(later.meta.back().value, std::to_string(60 * kSecond));
}

TEST_F(StillOpen, ABusyThreadIsNotAskedFor) {
  collector.on(Sample{1900 * kMillisecond, kMillisecond, kTid});
  open.look(2 * kSecond, sleeper);
  EXPECT_EQ(sleeper.asked, 0);
}

TEST_F(StillOpen, AWaitIsWithdrawnInTheCommitThatHasItsRow) {
  open.look(2 * kSecond, sleeper);
  const ThreadId thread = commit(2 * kSecond).open_waits.begun.at(0).thread;
  collector.on(Sleeper::wait(3 * kSecond, true));
  const Chunk chunk = commit(3 * kSecond);
  EXPECT_EQ(chunk.waits.size(), 1);
  EXPECT_THAT(chunk.open_waits.ended, ElementsAre(thread));
}

TEST_F(StillOpen, AWaitThatEndsBeforeTheCommitIsNeverWrittenAsOpen) {
  open.look(2 * kSecond, sleeper);
  collector.on(Sleeper::wait(2 * kSecond, true));
  Chunk chunk = commit(2 * kSecond);
  open.end(chunk);
  EXPECT_THAT(chunk.open_waits.begun, IsEmpty());
  EXPECT_THAT(chunk.open_waits.ended, IsEmpty());
  EXPECT_FALSE(chunk.open_waits.over);
}

}  // namespace
}  // namespace dwell::test
