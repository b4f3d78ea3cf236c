// An ordinary user plants links where root's dwell is about to write or look.
#include "base/links.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/temporary.h"
#include "binary/binary_finder.h"
#include "cli/sql_history.h"
#include "hostile/stranger.h"

namespace dwell::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr uid_t kPlanter = 65534;

class PlantedLinks : public StrangerTest {
 protected:
  void SetUp() override {
    if (geteuid() != 0 || lchown(path_.c_str(), kPlanter, kPlanter) != 0) {
      GTEST_SKIP() << "needs root, and a second user";
    }
  }

  void plant(const std::string& name, const std::string& target) const {
    fs::create_directories(fs::path(dir_ / name).parent_path());
    fs::create_symlink(target, dir_ / name);
    ASSERT_EQ(lchown((dir_ / name).c_str(), kPlanter, kPlanter), 0);
  }

  void expect_refusal(const Words& arguments) {
    const Outcome outcome = attempt(arguments);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("is a symbolic link")) << outcome;
    expect_no_harm();
  }

  void expect_no_harm() const {
    EXPECT_EQ(read_file(victim_), "root's own");
    EXPECT_EQ(std::distance(fs::directory_iterator(roots_.path()), {}), 1);
  }

  ScratchDir roots_;
  const std::string victim_ = roots_.write("victim.svg", "root's own");
};

TEST_F(PlantedLinks, AreFoundAnywhereOnTheWayWhileRootsOwnAreFollowed) {
  plant("planted", roots_.path());
  fs::create_symlink(roots_.path(), dir_ / "own");
  fs::create_symlink("planted/victim.svg", dir_ / "via");
  fs::create_symlink("loop", dir_ / "loop");
  for (const char* way : {"planted", "planted/", "planted/victim.svg", "planted/new", "via"}) {
    EXPECT_THROW(resolve_trusted(dir_ / way), Error) << way;
  }
  const Fd victim = resolve_trusted(dir_ / "own/.//victim.svg");
  EXPECT_EQ(read_file(path_of_descriptor(victim)), "root's own");
  EXPECT_TRUE(resolve_trusted("/dev/fd/" + std::to_string(temporary_file().get())));
  const auto failure = [&](const char* way) { return resolve_trusted(dir_ / way) ? 0 : errno; };
  EXPECT_EQ(failure("loop"), ELOOP);
  EXPECT_EQ(failure("own/absent"), ENOENT);
  EXPECT_EQ(failure("own/victim.svg/"), ENOTDIR);
}

class PlantedOutputs : public PlantedLinks, public testing::WithParamInterface<Words> {};

TEST_P(PlantedOutputs, AreRefusedAsAFileAndAsAFolder) {
  dir_.write("stacks", "main;f 1\n");
  const auto writing_to = [](const std::string& output) {
    Words words = GetParam();
    words.insert(words.begin() + 1, {"-o", output});
    return words;
  };
  const std::string name = GetParam()[0] == "report" ? "out.html" : "victim.svg";
  plant(name, victim_);
  expect_refusal(writing_to(name));
  plant("folder", roots_.path());
  expect_refusal(writing_to("folder/" + name));
}

INSTANTIATE_TEST_SUITE_P(Of, PlantedOutputs,
                         testing::Values(Words{"record", "--backend=proc", "--", "true"},
                                         Words{"import", "stacks"}, Words{"flame"}, Words{"export"},
                                         Words{"plot", "SELECT ts, dur FROM waits"},
                                         Words{"report"}, Words{"why"},
                                         Words{"diff", "recording.dwell", "recording.dwell"}),
                         [](const auto& each) { return each.param[0]; });

// What is no regular file is written in place, and it could be a disk.
TEST_F(PlantedLinks, LeadNoOutputIntoADevice) {
  plant("out", "/dev/null");
  expect_refusal({"export", "-o", "out"});
}

TEST_F(PlantedLinks, ThatAreHardAreReplacedAndNotWrittenThrough) {
  fs::create_hard_link(victim_, dir_ / "out");
  output({"export", "-o", "out"});
  expect_no_harm();
}

TEST_F(PlantedLinks, MakeSymbolizeRewriteNoOtherRecording) {
  plant("other.dwell", path_);
  expect_refusal({"symbolize", "other.dwell"});
}

TEST_F(PlantedLinks, AreNotTakenForTheSqlHistory) {
  const auto history_in = [&](const std::string& state) {
    setenv("XDG_STATE_HOME", (dir_ / state).c_str(), 1);
    Fd file = sql_history_file(/*create=*/true);
    unsetenv("XDG_STATE_HOME");
    return file;
  };
  plant("file/dwell/sql_history", victim_);
  plant("dangling/dwell/sql_history", roots_ / "new");
  plant("folder/dwell", roots_.path());
  plant("above", roots_.path());
  fs::create_directories(dir_ / "hard/dwell");
  fs::create_hard_link(victim_, dir_ / "hard/dwell/sql_history");
  for (const char* state : {"file", "dangling", "folder", "above", "hard"}) {
    EXPECT_FALSE(history_in(state)) << state;
  }
  expect_no_harm();
  EXPECT_TRUE(history_in("sound"));
}

TEST_F(PlantedLinks, AreNotFollowedInPerfsCache) {
  const BinaryFinder finder({.build_id_cache = dir_ / "cache"});
  plant("cache/.build-id/aa/01/kallsyms", victim_);
  plant("cache/.build-id/aa/02", victim_);
  plant("cache/.build-id/aa/03", roots_.path());
  fs::create_symlink(roots_.path(), dir_ / "cache/.build-id/aa/04");
  EXPECT_FALSE(finder.in_cache("aa01", "kallsyms"));
  EXPECT_FALSE(finder.in_cache("aa02", "kallsyms"));
  EXPECT_FALSE(finder.in_cache("aa03", "victim.svg"));
  EXPECT_TRUE(finder.in_cache("aa04", "victim.svg"));
}

}  // namespace
}  // namespace dwell::test
