#include <filesystem>

#include "export/export_fixture.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

class ParquetExport : public ReadingTest {
 protected:
  std::string ask(const Words& options, const std::string& query) {
    output(Words{"export", "-o", "out.parquet"} + options);
    return duckdb_answer(dir_.path(), "CREATE VIEW t AS FROM 'out.parquet'; " + query);
  }
};

TEST_F(ParquetExport, OneFileHasSamplesThreadsAndStacks) {
  DWELL_SKIP_FOR(lack_of_duckdb());
  given(shop_with_allocations());
  EXPECT_EQ(ask({},
                "SELECT ts, pid, tid, thread, event, unit, state, weight, function, "
                "len(frames), labels->>'size' FROM t ORDER BY tid, ts, event"),
            "0|7|7|server|wall|nanoseconds|running|100|peek|3|NULL\n"
            "100|7|7|server|wall|nanoseconds|sleeping|300|schedule_[k]|3|NULL\n"
            "400|7|7|server|wall|nanoseconds|runnable|50|schedule_[k]|3|NULL\n"
            "450|7|7|server|wall|nanoseconds|running|50|peek|3|NULL\n"
            "0|7|8|worker|alloc_space|bytes|running|4096|work|2|64\n"
            "0|7|8|worker|wall|nanoseconds|running|500|work|2|NULL");
  EXPECT_EQ(
      ask({"--state", "sleeping", "--no-kernel", "--to", "150ns"}, "SELECT weight, frames FROM t"),
      "50|[main, lock]");
  EXPECT_EQ(ask({"--state", "stopped"}, "SELECT count(weight) FROM t"), "0");
}

TEST_F(ParquetExport, ManyPiecesArriveWholeThroughAPipe) {
  DWELL_SKIP_FOR(lack_of_duckdb());
  RecordingBuilder builder;
  for (int i = 0; i < 40'000; ++i) {
    builder.sample(1, i, i + 1, "main;a_name_too_long_to_be_inlined_" + std::to_string(i % 100));
  }
  given(builder);
  dir_.write("piped.parquet", output({"export", "--format", "parquet"}));
  EXPECT_EQ(duckdb_answer(dir_.path(),
                          "SELECT count(*), sum(weight) FROM 'piped.parquet' "
                          "WHERE frames = ['main', 'a_name_too_long_to_be_inlined_' || ts % 100]"),
            "40000|800020000");
}

TEST_F(ParquetExport, AnyTableCanBeHad) {
  DWELL_SKIP_FOR(lack_of_duckdb());
  given(
      traced("0 thread 1 | 0 thread 2 state=sleeping | 0 run 1 | 10 enter 1 read 3 | "
             "40 exit 1 9 | 100 end"));
  EXPECT_EQ(ask({"--table", "syscalls"}, "SELECT name, dur, args[1], ret FROM t"), "read|30|3|9");
  EXPECT_EQ(ask({"--table", "spans", "--tid", "2"}, "SELECT tid, state, dur FROM t"),
            "2|sleeping|100");
  EXPECT_EQ(ask({"--table", "span_rows"}, "SELECT state FROM t ORDER BY ALL"), "running\nsleeping");
  const Outcome unknown = attempt({"export", "--table", "waits; FROM meta", "-o", "x.parquet"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("there is no table or view"));
}

TEST_F(ParquetExport, AQueryGainsNoAccessToFiles) {
  given(shop());
  dir_.write("secret.csv", "thread_id,ts,dur\n0,0,500\n");
  const Outcome outcome =
      attempt({"export", "-o", "out.parquet", "--intervals", "FROM read_csv('secret.csv')"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("Permission Error"));
  EXPECT_FALSE(std::filesystem::exists(dir_ / "out.parquet"));
}

}  // namespace
}  // namespace dwell::test
