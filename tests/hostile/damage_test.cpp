// Recordings that are broken, too new, or at odds with themselves.
#include <fmt/core.h>
#include <unistd.h>

#include "hostile/stranger.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

class Damaged : public StrangerTest {
 protected:
  void expect_message(const Words& arguments, const std::string& cause) {
    const Outcome outcome = attempt(arguments);
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("dwell: recording.dwell " + cause));
    EXPECT_THAT(outcome.err, HasSubstr("try: "));
    EXPECT_EQ(outcome.out, "");
  }
};

// The three ways in which commands open a file.
TEST_F(Damaged, ANewerFormatIsNamedByEveryKindOfCommand) {
  opened()->query("UPDATE meta SET value = '99' WHERE key = 'format_version'");
  for (const Words& command : {Words{"report"}, Words{"symbolize"}, Words{"ui", "--no-open"}}) {
    expect_message(command, "has format version 99");
  }
}

TEST_F(Damaged, ACutFileIsCalledCut) {
  ASSERT_EQ(truncate(path_.c_str(), 100'000), 0);
  expect_message({"report"}, "is cut short");
}

TEST_F(Damaged, AMissingColumnIsDamage) {
  opened()->query("ALTER TABLE wait_rows DROP COLUMN weight");
  expect_message({"report"}, "is damaged");
}

TEST_F(Damaged, RepeatedKeysAreBlamedOnTheFile) {
  opened()->query("INSERT INTO meta FROM meta");
  expect_message({"idle"}, "is damaged: two rows of meta have the same key");
}

TEST_F(Damaged, AnOverflowIsBlamedOnTheFileOnlyIfItsTimesAreImpossible) {
  const Words query{"sql", "SELECT dur * 9000000000000000000 FROM waits"};
  EXPECT_THAT(attempt(query).err, HasSubstr("dwell: Out of Range Error"));
  opened()->query("UPDATE wait_rows SET dur = 9000000000000000000");
  expect_message(query, "is damaged: wait_rows.dur holds a time of over a century");
}

TEST_F(Damaged, ANumberInMetaThatCannotBeTrueIsNamed) {
  for (const auto& [key, value] : {std::pair("duration_ns", "9223372036854775807"),
                                   {"duration_ns", "-5"},
                                   {"start_realtime_ns", "-9e18"},
                                   {"widest_period_ns", "0x7000000000000000"},
                                   {"frequency", "2000000000"},
                                   {"cpus", "70000"}}) {
    opened()->query(fmt::format("INSERT INTO meta VALUES ('{}', '{}')", key, value));
    expect_message({"io"}, fmt::format("is damaged: its {} in meta is ", key));
    opened()->query(fmt::format("DELETE FROM meta WHERE value = '{}'", value));
  }
}

TEST_F(Damaged, ATraceThatClaimsYearsIsReadADayAtATime) {
  opened()->query("UPDATE meta SET value = '3900000000000000000' WHERE key = 'duration_ns'");
  for (const char* command : {"io", "idle"}) {
    const Outcome whole = attempt({command});
    EXPECT_EQ(whole.status, 1) << whole;
    EXPECT_THAT(whole.err, HasSubstr("the most is a day"));
    EXPECT_EQ(attempt({command, "--to", "1s"}).status, 0);
  }
}

class Contradictions : public StrangerTest, public testing::WithParamInterface<Words> {};

TEST_P(Contradictions, CrashNoCommandAndSendItInNoCircle) {
  opened()->query(
      "UPDATE paths SET locations = locations || [4000000000];"
      "DELETE FROM frames WHERE name = 'work';"
      "DELETE FROM stacks WHERE frames[-1] = 'nap';"
      "UPDATE sample_rows SET thread_id = 4000000000, state = chr(27) WHERE weight = 1000000;"
      "UPDATE wait_rows SET waker_thread_id = thread_id, waker_path_id = 4000000000;"
      "UPDATE span_rows SET waker_thread_id = thread_id WHERE waker_kind = 'thread';"
      "UPDATE futex_wake_rows SET parent_wake_id = wake_id");
  const Outcome outcome = attempt(GetParam());
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out + outcome.err, testing::Not(HasSubstr("\x1b")));
}

INSTANTIATE_TEST_SUITE_P(In, Contradictions,
                         testing::Values(Words{"report", "--sort-key=address"}, Words{"why"},
                                         Words{"locks", "--tree"},
                                         Words{"export", "-o", "out.pb.gz"}),
                         [](const auto& each) { return each.param[0]; });

}  // namespace
}  // namespace dwell::test
