#include <gtest/gtest.h>

#include <optional>
#include <thread>

#include "base/error.h"
#include "recordings/builder.h"
#include "store/recording.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

class OpenRecording : public testing::Test {
 protected:
  static std::int64_t number(const Recording& from, const std::string& sql) {
    return from.query(sql).integer(0, 0);
  }
  std::int64_t views() const {
    return number(recording, "SELECT count(*) FROM duckdb_views() WHERE view_name LIKE 'l_zy%'");
  }

  ScratchDir folder;
  Recording recording{RecordingBuilder().sample(7, 0, 10, "main").write(folder / "a.dwell")};
};

TEST_F(OpenRecording, SiblingsKeepWhatTheyCreateToThemselves) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int mark = 0; mark < 4; ++mark) {
    threads.emplace_back([&, mark] {
      for (int round = 0; round < 5; ++round) {
        const Recording own = recording.sibling();
        own.query("CREATE TABLE threads AS SELECT $1 AS mark", {std::int64_t{mark}});
        EXPECT_EQ(number(own, "SELECT mark FROM threads"), mark);
        EXPECT_EQ(number(own, "SELECT tid FROM samples"), 7);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(number(recording, "SELECT tid FROM threads"), 7);
  EXPECT_EQ(
      number(recording, "SELECT count(*) FROM duckdb_tables() WHERE database_name = 'memory'"), 0);
}

TEST_F(OpenRecording, ASiblingOutlivesTheFirstAndIsAsConfined) {
  const Recording second = Recording(std::move(recording)).sibling();
  EXPECT_EQ(number(second, "SELECT weight FROM samples"), 10);
  EXPECT_THROW(second.query("COPY threads TO '" + folder / "out.csv" + "'"), Error);
}

TEST_F(OpenRecording, AViewIsCreatedWithWhatItUsesWhenItIsFirstNamed) {
  recording.define_on_demand(
      "CREATE VIEW lazy_one AS SELECT 1 AS n;\n"
      "CREATE VIEW lazy_other AS SELECT 5 AS n;\n"
      "CREATE VIEW lazy_two AS SELECT n + 1 AS n  -- Unlike lazy_other.\n"
      "FROM lazy_one;\n");
  EXPECT_EQ(views(), 0);
  EXPECT_EQ(recording.query("FROM query($1)", {"FROM LAZY_TWO"}).integer(0, 0), 2);
  EXPECT_EQ(views(), 2);
  recording.define_all();
  EXPECT_EQ(views(), 3);
}

}  // namespace
}  // namespace dwell::test
