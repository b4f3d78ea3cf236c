// `dwell latency` and `dwell diff` on recordings of real programs.
#include "record/fixture/live.h"

#include <gmock/gmock.h>

#include "analysis/selection.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

TEST(LiveLatency, ATraceHasEveryCallAndTheSameWaitsAsTheSampler) {
  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  const Profile profile = live.record(live.workload({"mixed_waits"}), {"--trace"});
  EXPECT_THAT(
      live.run(live.dwell({"latency", "--of", "syscalls", "--name", "clock_nanosleep"})).out,
      HasSubstr(": 1,005 system calls,"));
  // The two are found independently: one in the kernel, the other from the trace's events. They
  // part only where the kernel left a switch unreported.
  apply_selection(profile.recording(), {});
  EXPECT_GT(profile.real("SELECT count(t.ts) / count(*) FROM waits "
                         "LEFT JOIN traced_waits t USING (thread_id, ts, dur, state)"),
            0.9);
}

TEST(DiffTiming, NamesTheFunctionThatSleepsLonger) {
  const Live before;
  const Live after;
  DWELL_SKIP_IF(before.obstacle());
  before.record(before.workload({"sleep", "20"}));
  after.record(after.workload({"sleep", "1000"}));
  EXPECT_THAT(
      after.run(after.dwell({"diff", before.file(), after.file()})).out,
      testing::ContainsRegex("Largest change: sleeping in .*\n[^\n]* sleeping [^\n]*long_sleeps"));
}

}  // namespace
}  // namespace dwell::test
