// `dwell symbolize`, on a recording of a stripped library.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "ingest/feed.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Symbolize : public testing::Test {
 protected:
  Symbolize() {
    constexpr std::uint64_t kMappedAt = 0x7000'0000;
    const Plugin plugin("alpha", dir / "lib.so");
    plugin.strip();
    feed(plugin.mapped(0, kPid, kMappedAt));
    feed(ThreadStart{0, kPid, kTid, "t"});
    for (const int step : {0, 2}) feed.sample(step, kTid, plugin.function(kMappedAt) + step);
    feed.finish(3);
    unlink((dir / "lib.so").c_str());
  }

  Outcome symbolize_with(const std::string& plugin) const {
    const ScratchDir folder;
    folder.write("lib.so", read_file(Plugin::path_of(plugin)).value_or(""));
    return run_dwell({"symbolize", feed.file(), "--debug-dir", folder.path()});
  }

  const ScratchDir dir;
  Feed feed;
};

TEST_F(Symbolize, NamesFramesAndLeavesTheRestAsItWas) {
  const std::string times = "SELECT ts, tid, state, weight, path_id FROM samples ORDER BY ALL";
  const Words before = feed.rows(times);
  ASSERT_THAT(feed.sampled_stacks(), ElementsAre(StartsWith("lib.so+0x"), StartsWith("lib.so+0x")));
  ASSERT_EQ(chmod(feed.file().c_str(), 0640), 0);

  const Outcome outcome = symbolize_with("alpha");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, StartsWith("Named 2 frames"));
  EXPECT_THAT(outcome.out, HasSubstr("Every frame has a name"));
  feed.reopen();
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("in_alpha", "in_alpha"));
  EXPECT_THAT(feed.rows("SELECT frames[1] FROM stacks WHERE complete"), ElementsAre("in_alpha"));
  EXPECT_THAT(feed.rows("SELECT DISTINCT file FROM frames WHERE line > 0"),
              ElementsAre(EndsWith("plugin.cpp")));
  EXPECT_EQ(feed.rows(times), before);
  EXPECT_EQ(run({"stat", "-c", "%a", feed.file()}).out, "640\n");
  EXPECT_EQ(run({"ls", "-A", feed.file().substr(0, feed.file().rfind('/'))}).out,
            "recording.dwell\n");
  EXPECT_THAT(symbolize_with("alpha").out, StartsWith("Named 0 frames"));
}

TEST_F(Symbolize, RefusesAnotherBuildAndSaysWhatIsMissing) {
  const std::optional<std::string> before = read_file(feed.file());
  const Outcome outcome = symbolize_with("omega");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("its build id is"));
  EXPECT_THAT(outcome.out, HasSubstr("2 frames  " + dir / "lib.so" + "  (build id " +
                                     feed.rows("SELECT build_id FROM modules").at(0)));
  EXPECT_EQ(read_file(feed.file()), before);
}

TEST_F(Symbolize, LosesNothingWhenItCannotWrite) {
  const std::optional<std::string> before = read_file(feed.file());
  dir.write("symbols/lib.so", read_file(Plugin::path_of("alpha")).value_or(""));
  const Outcome outcome = run({"prlimit", "--fsize=20000", build_path("dwell"), "symbolize",
                               feed.file(), "--debug-dir", dir / "symbols"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("which is unchanged: file too large"));
  EXPECT_EQ(read_file(feed.file()), before);

  const Outcome mistyped = run_dwell({"symbolize", feed.file(), "--debug-dir", dir / "symbls"});
  EXPECT_EQ(mistyped.status, 1);
  EXPECT_THAT(mistyped.err, HasSubstr("cannot search"));
}

}  // namespace
}  // namespace dwell::test
