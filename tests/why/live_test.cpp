// The critical paths of running programs, both sampled and traced.
#include <unistd.h>

#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

class WhyTiming : public BpfSuite, public testing::WithParamInterface<bool> {
 protected:
  static Words options() { return GetParam() ? Words{"--trace"} : Words{}; }

  std::string why(const Words& arguments) const {
    const Outcome outcome = live.run(live.dwell(Words{"why", live.file()} + arguments));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }
};

// The weight of the folded lines that hold these pieces in this order.
Nanos weight_of(const std::string& folded, const Words& pieces) {
  Nanos sum = 0;
  for (const std::string_view line : split(trim(folded), '\n')) {
    std::size_t at = 0;
    for (const std::string& piece : pieces) at = line.find(piece, at);
    if (at == std::string_view::npos) continue;
    sum += parse_integer<Nanos>(line.substr(line.rfind(' ') + 1)).value_or(0);
  }
  return sum;
}

TEST_P(WhyTiming, GivesAPipesWaitToTheHolderOfAMutex) {
  const Profile profile = live.record(live.workload({"wait_chain"}), options());
  const std::string folded = why({"--format", "folded"});

  const Nanos blamed = weight_of(folded, {"await_balance", "[waits for middle]", "read_accounts",
                                          "[waits for holder]", "balance_accounts"});
  EXPECT_GE(blamed, profile.own("await_balance") * 9 / 10) << why({});
  EXPECT_EQ(weight_of(folded, {}),
            profile.integer("SELECT end_ts - start_ts FROM threads WHERE tid = pid"));
}

TEST_P(WhyTiming, FindsThePlantedSlowRequests) {
  live.record(live.workload({"slow_request"}), options());
  const std::string text = why({"--slowest"});
  EXPECT_THAT(text, HasSubstr("busy periods of server"));
  const std::size_t table = text.find("What differs");
  ASSERT_NE(table, std::string::npos) << text;
  const auto lines = split(std::string_view(text).substr(table), '\n');
  EXPECT_THAT(lines.at(1), HasSubstr("waits on index_mutex")) << text;
  EXPECT_THAT(lines.at(3), HasSubstr("for indexer")) << text;
  EXPECT_THAT(lines.at(4), HasSubstr("rebuild_index")) << text;

  // The first command that it prints zooms in on one of them.
  std::string_view command = std::string_view(text).substr(text.find("--tid"));
  Words zoom{"--format", "folded"};
  for (int word = 0; word < 6; ++word) zoom.emplace_back(take_word(command));
  const std::string folded = why(zoom);
  EXPECT_GT(weight_of(folded, {"search_index", "rebuild_index"}), weight_of(folded, {}) / 2)
      << text;
}

// A backend is woken by a signal in epoll_wait, whether it waits for a row or for its client. Only
// the one that holds the row can be in pg_sleep.
TEST_P(WhyTiming, LeadsFromAPostgreSqlBackendToTheOneThatHoldsTheRow) {
  if (kSanitized) GTEST_SKIP() << "a sanitized recorder cannot keep pace, and would lose stacks";
  if (access("/usr/lib/postgresql", F_OK) != 0) GTEST_SKIP() << "PostgreSQL is not installed";
  live.dir().write("hot_row.sql",
                   "UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1 "
                   "RETURNING pg_sleep(0.02);\n");
  const Words script{source_path("tests/programs/postgres"), live.dir().path(), "2"};
  const Profile profile = live.finish(*live.start(script + live.recorder(options() + Words{"--"}),
                                                  {"PGBENCH_FILE=" + live.dir() / "hot_row.sql"}));
  const std::string waits = "FROM waits WHERE state = 'sleeping' AND " + under({"ProcSleep"});
  const std::string tid =
      profile.column("SELECT tid " + waits + " GROUP BY tid ORDER BY sum(weight) DESC").at(0);
  const Words filters{"--tid", tid, "--intervals", "SELECT thread_id, ts, dur " + waits};

  const std::string folded = why(filters + Words{"--format", "folded"});
  const std::string text = why(filters);
  EXPECT_GT(weight_of(folded, {"ProcSleep", "[waits for postgres]", "pg_sleep"}),
            weight_of(folded, {}) / 2)
      << text;
  EXPECT_THAT(text, HasSubstr("for postgres (tid "));
  EXPECT_THAT(text, Not(HasSubstr("for postgres (tid " + tid + ")")));
}

INSTANTIATE_TEST_SUITE_P(Recordings, WhyTiming, testing::Bool(),
                         [](const auto& test) { return test.param ? "traced" : "sampled"; });

}  // namespace
}  // namespace dwell::test
