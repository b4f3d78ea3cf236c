// SQL from the browser: what it answers, and what it cannot do.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "web/client.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kEndless = "SELECT sum(hash(range)) FROM range(1e15::BIGINT)";

RecordingBuilder two_threads() {
  return RecordingBuilder()
      .thread(7, "<script>")
      .wait(7, 0, 100, "main;nap")
      .wait(8, 200, 300, "main;lock");
}

HttpReply sql(const RunningUi& ui, const std::string& query) {
  return ui.api("sql", {{"query", query}});
}

TEST(UiSql, GivesRowsWithTheirUnits) {
  const RunningUi ui(two_threads());
  const HttpReply reply =
      sql(ui,
          "-- The longest first.\nSELECT ts, dur, name, frames FROM waits JOIN "
          "threads USING (thread_id) JOIN stacks USING (stack_id) ORDER BY 2 DESC;");
  EXPECT_THAT(reply.body,
              HasSubstr(R"({"name":"dur","type":"BIGINT","numeric":true,"unit":"duration"})"));
  EXPECT_THAT(reply.body,
              HasSubstr(R"([[200,300,"t8",["main","lock"]],[0,100,"<script>",["main","nap"]]])"));
  EXPECT_THAT(reply.head, HasSubstr("Content-Type: application/json"));
  EXPECT_THAT(sql(ui, "SELECT 18446744073709551615, 'nan'::DOUBLE, NULL, 0.5 AS a, true AS a").body,
              HasSubstr(R"([["18446744073709551615","nan",null,0.5,true]])"));
  EXPECT_THAT(sql(ui, "FROM syscalls").body, HasSubstr("--trace"));
  EXPECT_THAT(sql(ui, "SELECT durr FROM waits").body, HasSubstr(R"("remedy":"\"dur\")"));
  EXPECT_EQ(sql(ui, "FROM findings").status, 200);
}

TEST(UiSql, ObeysTheSelection) {
  const RunningUi ui(two_threads());
  const std::string total = "SELECT sum(weight) FROM waits";
  EXPECT_THAT(ui.api("sql", {{"query", total}, {"threads", "1"}}).body, HasSubstr("[[300]]"));
  EXPECT_THAT(ui.api("sql", {{"query", total}, {"to", "250"}}).body, HasSubstr("[[150]]"));
}

TEST(UiSql, PlotsAllRowsAndDescribesTheSchema) {
  const RunningUi ui(two_threads());
  EXPECT_THAT(
      ui.api("sql/plot", {{"query", "SELECT ts, dur FROM waits"}, {"kind", "cumulative"}}).body,
      HasSubstr("[[0.0,100.0],[200.0,400.0]]"));
  const HttpReply many =
      ui.api("sql/plot",
             {{"query", "SELECT range AS ts, if(ts = 77777, 999, 1) AS dur FROM range(100000)"}});
  EXPECT_THAT(many.body, HasSubstr("[77777.0,999.0]"));
  EXPECT_LT(many.body.size(), 50'000U);
  EXPECT_THAT(ui.api("sql/schema").body,
              HasSubstr(R"({"name":"ended","type":"BOOLEAN","comment":"False if the recording)"));
}

TEST(UiSql, IsOneSelectThatReachesNoOtherFile) {
  const RunningUi ui(two_threads());
  const std::string other = ui.folder.write("other.csv", "word\nprivate\n");
  const std::string before = read_file(ui.file).value_or("");
  for (const std::string& query : Words{
           "SELECT 1; SELECT 2", "DELETE FROM recording.main.threads", "CREATE TABLE t AS SELECT 1",
           "COPY (SELECT 1) TO '" + ui.file + "'", "COPY (SELECT 1) TO 'new.csv'",
           "ATTACH 'new.csv'", "SET enable_external_access = true", "INSTALL httpfs"}) {
    EXPECT_THAT(sql(ui, query).body, HasSubstr("only one SELECT")) << query;
  }
  for (const std::string& query : Words{"FROM read_text('" + other + "')", "FROM glob('*')",
                                        "SELECT 0 AS ts, 0 AS dur, * FROM 'other.csv'"}) {
    for (const char* route : {"sql", "sql/plot", "latency"}) {
      const HttpReply reply = ui.api(route, {{"query", query}});
      EXPECT_EQ(reply.status, 422) << route << " " << query;
      EXPECT_THAT(reply.body, Not(HasSubstr("private")));
    }
  }
  EXPECT_EQ(read_file(ui.file), before);
  EXPECT_NE(access((ui.folder / "new.csv").c_str(), F_OK), 0);
}

TEST(UiSql, HasALimitOnTime) {
  const RunningUi ui(two_threads(), {"--no-open", "--query-time", "300ms"});
  EXPECT_THAT(sql(ui, kEndless).body, HasSubstr("stopped after 300 ms"));
  EXPECT_EQ(ui.children(), "");
}

TEST(UiSql, HasALimitOnMemory) {
  const RunningUi ui(two_threads(), {"--no-open", "--query-memory", "400"});
  EXPECT_THAT(sql(ui, "SELECT len(list(range)) FROM range(1e10::BIGINT)").body,
              HasSubstr("stopped at 400.0 MB"));
  EXPECT_EQ(ui.children(), "");
}

TEST(UiSql, HasLimitsOnTheAnswer) {
  const RunningUi ui(two_threads());
  EXPECT_THAT(ui.api("sql", {{"query", "FROM range(1e15::BIGINT)"}, {"limit", "2"}}).body,
              HasSubstr(R"("more":true,"rows":[[0],[1]])"));
  EXPECT_THAT(sql(ui, "SELECT repeat('x', 1000000) FROM range(65)").body,
              HasSubstr("larger than 64"));
}

TEST(UiSql, IsCancelledByHangingUp) {
  const RunningUi ui(two_threads(), {"--no-open", "--query-time", "1h"});
  Fd client = ui.begin("sql", {{"query", kEndless}});
  ASSERT_TRUE(eventually([&] { return !ui.children().empty(); }));
  client = {};
  EXPECT_TRUE(eventually([&] { return ui.children().empty(); }));
}

TEST(UiSql, TheServerOutlivesAQuerysCrash) {
  const RunningUi ui(two_threads());
  const Fd client = ui.begin("sql", {{"query", kEndless}});
  ASSERT_TRUE(eventually([&] { return !ui.children().empty(); }));
  kill(std::stoi(ui.children()), SIGKILL);
  EXPECT_THAT(reply_on(client).body, HasSubstr("process died"));
  EXPECT_EQ(sql(ui, "SELECT 1").status, 200);
}

}  // namespace
}  // namespace dwell::test
