#include "export/export_fixture.h"
#include "read/imported.h"

namespace dwell::test {
namespace {

using testing::ContainsRegex;
using PprofExport = ReadingTest;

TEST_F(PprofExport, GoReadsEveryEventLabelAndFrame) {
  DWELL_SKIP_FOR(lack_of_pprof());
  given(shop_with_allocations());
  output({"export", "-o", "shop.pb.gz"});
  const std::string raw = go_pprof({"-raw", dir_ / "shop.pb.gz"});
  EXPECT_THAT(raw, HasSubstr("wall/nanoseconds[dflt] alloc_space/bytes\n"));
  EXPECT_THAT(raw, ContainsRegex(" 300 +0: [0-9 ]+\n +state:.sleeping. thread:.server.\n"
                                 " +pid:.7. tid:.7.\n"));
  EXPECT_THAT(raw, ContainsRegex(" 0 +4096: [0-9 ]+\n +route:./a /b. .*\n.* size:.64 bytes."));
  EXPECT_THAT(raw, ContainsRegex("0x20 M=1 peek /src/lex.h:3[ :][^\n]*\n +parse /src/shop.c:12"));
  EXPECT_THAT(raw, HasSubstr("/usr/bin/example abcdef01 [FN][FL][LN][IN]"));

  const std::string top =
      go_pprof({"-top", "-unit=ns", "-tagfocus=thread=server", dir_ / "shop.pb.gz"});
  EXPECT_THAT(top, AllOf(HasSubstr("of 1000ns total"), ContainsRegex("350ns [^\n]*schedule_.k."),
                         ContainsRegex("150ns [^\n]*peek .inline."), Not(HasSubstr("work"))));
}

TEST_F(PprofExport, ItObeysTheFilters) {
  given(shop_with_allocations());
  const auto exported = [&](const Words& filters) {
    return Imported::of_bytes(output(Words{"export", "--format", "pprof"} + filters)).folded();
  };
  using Values = std::map<std::string, std::int64_t>;
  EXPECT_EQ(exported({"--tid", "7", "--no-kernel", "--from", "50ns", "--to", "200ns"}),
            (Values{{"server;main;parse;peek", 50}, {"server;main;lock", 100}}));
  EXPECT_EQ(exported({"--state", "sleeping", "--min-wait", "1ms"}),
            (Values{{"server;[short waits]", 300}}));
  EXPECT_EQ(exported({"--event", "alloc_space"}), (Values{{"worker;start;work", 4096}}));
}

TEST_F(PprofExport, ItComesBackWhole) {
  given(shop_with_allocations());
  const Imported back = Imported::of_bytes(output({"export", "--format", "pprof"}));
  EXPECT_EQ(back.answer("SELECT name, pid, tid, state, ns FROM thread_time JOIN threads "
                        "USING (thread_id, tid) ORDER BY ALL"),
            "server 7 7 runnable 50 | server 7 7 running 150 | server 7 7 sleeping 300 | "
            "worker 7 8 running 500");
  EXPECT_EQ(back.answer("SELECT event, weight, labels FROM samples WHERE labels IS NOT NULL"),
            R"(alloc_space 4096 {"route":["/a","/b"],"size":64})");
  EXPECT_EQ(back.answer("SELECT path, build_id, address, file, line FROM frames JOIN locations "
                        "USING (location_id) JOIN modules USING (module_id) WHERE name = 'peek'"),
            "/usr/bin/example abcdef01 32 /src/lex.h 3");
  EXPECT_EQ(back.recording().meta("unit:alloc_space"), "bytes");
  EXPECT_EQ(back.recording().meta("start_realtime_ns"), "1700000000000000000");
  EXPECT_EQ(back.losses(), "");
}

TEST_F(PprofExport, ATerminalGetsNoBinaryOutput) {
  if (!on_path("script")) GTEST_SKIP() << "script is not installed";
  given(shop());
  for (const std::string format : {"pprof", "perfetto", "parquet"}) {
    const Outcome outcome =
        run({"script", "-qec", "\"$DWELL\" export --format " + format, "/dev/null"},
            {.directory = dir_.path(), .environment = {"DWELL=" + build_path("dwell")}});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("is a terminal"), HasSubstr("try: -o profile.")));
  }
}

}  // namespace
}  // namespace dwell::test
