// A stranger chooses every text in a recording.
#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "cli/command.h"
#include "hostile/stranger.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// One for each way of printing. "TERMINAL" first runs it on one.
const std::vector<Words> kReadings{
    {"report"},
    {"report", "--print-type=flat", "--sort-key=address"},
    {"report", "--format=json"},
    {"report", "-o", "out.html"},
    {"report", "--thread=absent"},
    {"flame"},
    {"why"},
    {"why", "--slowest", "--intervals=SELECT thread_id, ts, dur FROM waits"},
    {"why", "--format=folded"},
    {"locks"},
    {"locks", "--tree"},
    {"syscalls"},
    {"latency"},
    {"latency", "--of=syscalls", "-o", "out.svg"},
    {"plot", "SELECT ts, dur, name FROM syscalls", "-o", "out.svg"},
    {"plot", "SELECT ts, dur, name FROM syscalls", "-o", "-"},
    {"diff", "plain.dwell", "recording.dwell"},
    {"idle", "--each"},
    {"io", "--all"},
    {"export", "--sort-key=address"},
    {"export", "-o", "out.parquet"},
    {"sql", "FROM stacks, threads, meta"},
    {"sql", "FROM stacks, threads, meta", "--format=json"},
    {"TERMINAL", "sql", "FROM stacks, threads, meta", "--format=tsv"},
    {"symbolize"},
};

TEST(StrangersText, IsTriedOnEveryCommandThatReadsARecording) {
  // These hand the text to a browser or a server, whose own tests cover it.
  std::set<std::string> tried{"ui", "push"};
  for (const Words& words : kReadings) tried.insert(words[0]);
  for (const Command& command : all_commands()) {
    const auto is_filter = [](const Option& option) { return option.names == "--intervals"; };
    if (std::ranges::none_of(command.options, is_filter)) continue;
    EXPECT_THAT(tried, testing::Contains(command.name));
  }
}

// A watch on a folder, for whatever is done to it or in it.
class Watch {
 public:
  explicit Watch(const std::string& folder) {
    DWELL_CHECK(inotify_add_watch(events_.get(), folder.c_str(), IN_ALL_EVENTS) >= 0);
  }
  bool saw_anything() const {
    std::array<char, 4096> block{};
    return read(events_.get(), block.data(), block.size()) > 0;
  }

 private:
  Fd events_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
};

class StrangersTexts : public StrangerTest, public testing::WithParamInterface<Words> {
 protected:
  // Left alone is what chooses the rows that a command shows at all.
  void append_to_every_text(const std::string& text) const {
    const auto database = opened();
    const Result columns = database->query(
        "SELECT table_name, column_name, data_type = 'VARCHAR' FROM duckdb_columns() "
        "SEMI JOIN duckdb_tables() USING (table_oid) WHERE data_type LIKE 'VARCHAR%' "
        "AND column_name NOT IN ('key', 'state', 'event', 'waker_kind')");
    for (std::size_t row = 0; row < columns.rows(); ++row) {
      const std::string_view table = columns.text(row, 0), column = columns.text(row, 1);
      database->query(
          fmt::format("UPDATE {} SET {} = {} {}", table, column,
                      columns.boolean(row, 2) ? fmt::format("concat({}, $1)", column)
                                              : fmt::format("[f || $1 FOR f IN {}]", column),
                      table == "meta" ? "WHERE key IN ('target', 'backend')" : ""),
          {text});
    }
  }

  Outcome read_it(const Words& words) {
    if (words[0] != "TERMINAL") return attempt(words);
    std::string line = build_path("dwell");
    for (std::size_t i = 1; i < words.size(); ++i) line += " '" + words[i] + "'";
    Outcome outcome = run({"script", "-qec", line, "/dev/null"},
                          {.directory = dir_.path(), .environment = {"HOME=/nonexistent"}});
    for (std::size_t at = 0; (at = outcome.out.find("\r\n", at)) != std::string::npos;) {
      outcome.out.erase(at, 1);
    }
    return outcome;
  }

  ScratchDir private_;
};

TEST_P(StrangersTexts, ReachNoTerminalPageFileOrShell) {
  const Words& words = GetParam();
  if (words[0] == "TERMINAL" && !on_path("script")) GTEST_SKIP() << "needs script(1)";
  if (words[0] == "diff") std::filesystem::copy_file(path_, dir_ / "plain.dwell");
  const std::string secret = private_.write("secret", "a\n1\n");
  append_to_every_text(fmt::format(
      "EVIL\x1b[2J\x1b]0;x\a\u009b1m\r\b</script><evil/>$(touch {0}2)'; COPY meta TO '{0}'; --",
      secret));
  opened()->query("UPDATE modules SET path = $1, build_id = 'ab' || repeat('/..', 9) || $1",
                  {secret});
  const Watch watch(private_.path());

  const Outcome outcome = read_it(words);
  EXPECT_EQ(outcome.status, words.back() == "--thread=absent" ? 1 : 0) << outcome;
  EXPECT_FALSE(watch.saw_anything());
  const std::string shown = outcome.out + outcome.err;
  for (const char* control : {"\x1b", "\a", "\u009b", "\r", "\b"}) {
    EXPECT_THAT(shown, Not(HasSubstr(control)));
  }
  const std::string page = words[0] == "flame" ? outcome.out
                                               : read_file(dir_ / "out.html").value_or("") +
                                                     read_file(dir_ / "out.svg").value_or("");
  EXPECT_EQ(page.find("<evil"), std::string::npos);
  // The text did get as far as the output.
  if (words[0] != "symbolize" && words.back() != "out.parquet") {
    EXPECT_NE((shown + page).find("EVIL"), std::string::npos) << outcome;
  }
}

std::string name_of_reading(const testing::TestParamInfo<Words>& reading) {
  return reading.param[0] + "_" + std::to_string(reading.index);
}

INSTANTIATE_TEST_SUITE_P(In, StrangersTexts, testing::ValuesIn(kReadings), name_of_reading);

}  // namespace
}  // namespace dwell::test
