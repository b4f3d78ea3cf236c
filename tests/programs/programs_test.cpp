// Debian's own programs, stripped and without frame pointers, and the project's demo.
#include <unistd.h>

#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

class RealPrograms : public BpfSuite {
 protected:
  Profile record(const std::string& script, const std::string& amount) const {
    const Words command{source_path("tests/programs/" + script), live.dir().path(), amount};
    return live.finish(*live.start(command + live.recorder({"--"})));
  }

  // Idle threads have the easiest stacks and much of the time, so running time must pass alone too.
  static void expect_whole_stacks(const Profile& profile) {
    const std::string explanation = profile.heaviest("NOT complete") + "\n" + profile.outcome().err;
    EXPECT_GE(profile.complete_share(), 0.99) << explanation;
    EXPECT_GE(profile.complete_share("state = 'running'"), 0.99) << explanation;
    EXPECT_TRUE(profile.totals_tile_lives());
  }

  void SetUp() override {
    if (kSanitized) GTEST_SKIP() << "a sanitized recorder cannot keep pace, and would lose stacks";
    BpfSuite::SetUp();
  }
};

// A recorder that a busy neighbour starves loses stacks, so these count as timing tests.
using RealProgramTiming = RealPrograms;

TEST_F(RealProgramTiming, Redis) {
  if (!on_path("redis-server")) GTEST_SKIP() << "redis-server is not installed";
  const Profile profile = record("redis", "2");

  expect_whole_stacks(profile);
  EXPECT_GT(profile.time_where(under({"main", "aeMain", "processCommand"})), 0)
      << profile.heaviest();
}

TEST_F(RealProgramTiming, PostgreSql) {
  if (access("/usr/lib/postgresql", F_OK) != 0) GTEST_SKIP() << "PostgreSQL is not installed";
  const Profile profile = record("postgres", "2");

  expect_whole_stacks(profile);
  EXPECT_GT(profile.time_where(under({"PostgresMain", "CommitTransactionCommand"})), 0)
      << profile.heaviest();
}

TEST_F(RealProgramTiming, Make) {
  if (!on_path("make")) GTEST_SKIP() << "make is not installed";
  const Profile profile = record("make", "6");

  expect_whole_stacks(profile);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM threads WHERE name = 'cc1plus'"), 7);
  EXPECT_GT(profile.total("cc1plus", "running"), 0);
}

// On the best backend that the user has, as scripts/demo chooses it.
void expect_demo_finds_the_lock(User user) {
  const Live live("proc", user);
  DWELL_SKIP_IF(live.obstacle());
  // Copies, since the checkout may be closed to this user.
  for (const char* file :
       {"scripts/demo", "examples/checkout.cpp", "examples/pricing_server.cpp"}) {
    live.dir().write(file, read_file(source_path(file)).value());
  }
  const Outcome demo = live.run({"bash", "scripts/demo", "."}, {"DWELL=" + live.dwell({})[0]});
  ASSERT_EQ(demo.status, 0) << demo;

  const std::size_t findings = demo.out.find("\nFindings");
  ASSERT_NE(findings, std::string::npos) << demo;
  const auto first = split(std::string_view(demo.out).substr(findings + 1), '\n');
  EXPECT_THAT(first.at(1), HasSubstr("Hot lock in look_up_price")) << demo;
  EXPECT_THAT(first.at(2), HasSubstr("price_cache_mutex")) << demo;

  // The heaviest wait comes first, and the slow call after it.
  const std::size_t start = demo.out.find("\nWaiting\n");
  ASSERT_NE(start, std::string::npos) << demo;
  const auto lines = split(std::string_view(demo.out).substr(start + 1), '\n');
  EXPECT_THAT(lines.at(1), HasSubstr("look_up_price")) << demo;
  EXPECT_THAT(lines.at(2), HasSubstr("price_cache_mutex")) << demo;
  EXPECT_THAT(demo.out.substr(start, demo.out.find("\n# ", start) - start),
              HasSubstr("fetch_price"))
      << demo;
  EXPECT_THAT(read_file(live.dir() / "flame.svg").value_or(""), HasSubstr("look_up_price"));
  const Profile profile(live.file(), demo);
  EXPECT_THAT(profile.column("SELECT locks.name FROM waits JOIN threads USING (thread_id) "
                             "LEFT JOIN locks USING (lock_id) WHERE threads.name = 'worker' "
                             "GROUP BY ALL ORDER BY sum(weight) DESC LIMIT 1"),
              ElementsAre("price_cache_mutex"));
}

TEST(Demo, PointsAtThePlantedProblem) { expect_demo_finds_the_lock(User::self); }

TEST(Demo, DoesSoForAnOrdinaryUser) { expect_demo_finds_the_lock(User::nobody); }

}  // namespace
}  // namespace dwell::test
