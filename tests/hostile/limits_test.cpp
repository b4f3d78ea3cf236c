// Small inputs that ask for much, each under a cap on memory, CPU time and the size of files.
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <protozero/pbf_writer.hpp>

#include "binary/memory_image.h"
#include "perf_abi/cursor.h"
#include "reading/reading_fixture.h"
#include "symbolize/names.h"
#include "symbolize/symbolizer.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += piece;
  return text;
}

class Limits : public ReadingTest {
 protected:
  // The cap on time is of CPU, which a loaded machine does not use up. Without its limit, each
  // input needs many times one of the caps.
  Outcome capped(const Words& arguments, const Words& environment = {}) const {
    Words caps{"prlimit", "--cpu=60", "--fsize=500000000", "--core=0"};
    // AddressSanitizer reserves terabytes. Unlike --as, --data leaves out malloc's idle arenas.
    if (!kSanitized) caps.push_back("--data=2000000000");
    return run(caps + Words{build_path("dwell")} + arguments,
               {.directory = dir_.path(), .environment = Words{"HOME=/nonexistent"} + environment});
  }

  void expect_refusal(const Outcome& outcome, const std::string& cause) const {
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_THAT(outcome.err, HasSubstr("try: "));
  }

  static std::string zstd(const std::string& bytes) {
    const Outcome outcome = run({"zstd", "-c"}, {.input = bytes});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  // A terabyte, all but `start` of it a hole.
  std::string sparse(const std::string& name, const std::string& start) const {
    const std::string path = dir_.write(name, start);
    return truncate(path.c_str(), off_t{1} << 40) == 0 ? path : "";
  }
};

class Bombs : public Limits,
              public testing::WithParamInterface<std::pair<const char*, std::string>> {};

// They are spilled to a file, read line by line, and copied.
INSTANTIATE_TEST_SUITE_P(
    Of, Bombs,
    testing::Values(std::pair("pprof", std::string("\x0a\x02\x08\x01\x32\x00", 6)),
                    std::pair("text", "main;f 1\nmain;g 2\n" + repeated("main;h 3\n", 20'000)),
                    std::pair("recording", std::string("checksumDUCK\x40\0\0\0", 16))),
    [](const auto& each) { return each.param.first; });

TEST_P(Bombs, AreRefusedLongBeforeTheirEnd) {
  // 160 GB, in a few kilobytes.
  const std::string filling = repeated(zstd(std::string(8'000'000, '\0')), 20'000);
  dir_.write("bomb", zstd(zstd(GetParam().second) + filling));
  expect_refusal(capped({"report", "bomb"}), "unpacks to over 2000 times its size");
}

class CompressedRecords : public Limits {
 protected:
  static std::string record(std::uint32_t type, const std::string& body) {
    const std::uint64_t header = type | (std::uint64_t{body.size()} + 8) << 48;
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
  }

  // As `perf record -z -o -` writes it. Each megabyte is of records that end a round.
  static std::string stream(std::size_t record_bytes, std::size_t megabytes) {
    constexpr std::uint32_t kFinishedRound = 68, kCompressed = 81;
    constexpr std::size_t kAtOnce = 8;
    const std::string rounds = repeated(record(kFinishedRound, std::string(record_bytes - 8, '\0')),
                                        (kAtOnce << 20) / record_bytes);
    return std::string("PERFILE2\x10\0\0\0\0\0\0\0", 16) +
           repeated(record(kCompressed, zstd(rounds)), megabytes / kAtOnce);
  }
};

TEST_F(CompressedRecords, AreRefusedLongBeforeTheirEnd) {
  dir_.write("bomb", zstd(stream(4096, 100'000)));
  expect_refusal(capped({"report", "bomb"}), "unpacks to over 2000 times its size");
}

TEST_F(CompressedRecords, MayShrinkAsMuchAsLargeStacksDo) {
  const std::string file = stream(65'528, 256);
  ASSERT_LT(file.size() * 2000, 256 << 20);
  dir_.write("stacks", file);
  EXPECT_THAT(capped({"sql", "stacks", "SELECT value FROM meta WHERE key = 'perf_records'"}).out,
              HasSubstr("4096"));
}

TEST_F(Limits, ALineMayHaveMegabytesAndALongerOneCostsOnlyItself) {
  const std::string name(1'000'000, 'f');
  dir_.write("stacks", "main;a 1\nmain;b 2\nmain;" + name + " 3\n" + std::string(17 << 20, 'x') +
                           "\nmain;c 4\n");
  const Outcome outcome = capped({"sql", "stacks", "SELECT sum(weight) AS all FROM samples"});
  EXPECT_THAT(outcome.out, HasSubstr("10"));
  EXPECT_THAT(outcome.err, HasSubstr("lines longer than 16 MiB"));
}

TEST_F(Limits, AStackIsCutAtItsRootAndMarked) {
  dir_.write("stacks", "root;" + repeated("f;", 200'000) + "leaf 1\nroot;" + repeated("f;", 9998) +
                           "leaf 2\n");
  EXPECT_EQ(
      capped({"sql", "stacks", "--format=csv",
              "SELECT len(frames) AS n, frames[1] AS r, frames[-1] AS l FROM stacks ORDER BY n"})
          .out,
      "n,r,l\n10000,root,leaf\n65537,[truncated],leaf\n");
}

TEST_F(Limits, ANameThatAStackRepeatsToGigabytesCutsIt) {
  std::string file;
  protozero::pbf_writer profile(file);
  profile.add_string(1, "\x08\x01\x10\x01");          // The type of its values.
  profile.add_string(4, "\x08\x01\x22\x02\x08\x01");  // Location 1, in function 1,
  profile.add_string(5, "\x08\x01\x10\x02");          // whose name is string 2.
  for (const std::string& text : Words{"", "count", std::string(100'000, 'f')}) {
    profile.add_string(6, text);
  }
  std::string sample = "\x10\x01";
  protozero::pbf_writer(sample).add_bytes(1, std::string(60'000, '\x01'));
  profile.add_message(2, sample);
  dir_.write("profile", file);
  EXPECT_EQ(capped({"sql", "profile", "--format=csv",
                    "SELECT len(frames) AS n, frames[1] AS root FROM stacks"})
                .out,
            "n,root\n168,[truncated]\n");
}

TEST_F(Limits, FourLayersOfCompressionAreTakenOffAndNoMore) {
  const std::string four = zstd(zstd(zstd(zstd("main;f 7\n"))));
  dir_.write("four", four);
  dir_.write("five", zstd(four));
  EXPECT_THAT(capped({"export", "four"}).out, HasSubstr("main;f 7"));
  expect_refusal(capped({"export", "five"}), "format");
}

// f<P<int, int>, P<P<int, int>, P<int, int>>, ...>, where each argument is twice the one before.
std::string doubling_name(std::size_t doublings) {
  constexpr std::string_view kDigits = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string name = "_Z1fI1PIiiE";
  for (const char last : kDigits.substr(0, doublings)) name += fmt::format("S0_IS{0}_S{0}_E", last);
  return name + "Evv";
}

TEST_F(Limits, ASymbolThatSpellsOutToGigabytesStaysMangled) {
  EXPECT_EQ(bare_name(doubling_name(1)), "f<P<int, int>, P<P<int, int>, P<int, int> > >");
  EXPECT_GT(bare_name(doubling_name(11)).size(), 50'000);
  EXPECT_EQ(bare_name(doubling_name(28)), doubling_name(28));
}

TEST_F(Limits, ABinaryInMemoryIsNotRebuiltIfItClaimsTooMuch) {
  const auto rebuilds = [&](Elf64_Half segments, std::uint64_t offset, std::uint64_t size) {
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                            .e_phoff = sizeof header,
                            .e_phnum = segments};
    // Variables are not read, so they need not be there.
    const Elf64_Phdr segment{PT_LOAD, PF_W, offset, offset, 0, size};
    const std::string memory = dir_.write(
        "memory", std::string(perf::as_text(std::as_bytes(std::span(&header, 1)))) +
                      repeated(perf::as_text(std::as_bytes(std::span(&segment, 1))), segments));
    return static_cast<bool>(rebuild_loaded_elf(open_for_reading(memory), ProcessAddress{}));
  };
  constexpr std::uint64_t kGigabyte = 1 << 30;
  EXPECT_TRUE(rebuilds(256, 0, 4096));
  EXPECT_FALSE(rebuilds(257, 0, 4096));
  EXPECT_FALSE(rebuilds(1, 2 * kGigabyte, kGigabyte));
  EXPECT_FALSE(rebuilds(3, 0, kGigabyte));
}

TEST_F(Limits, IncludesThatFanOutAreRefused) {
  for (int level = 0; level < 9; ++level) {
    dir_.write(std::to_string(level),
               "[include]\n" + repeated(fmt::format("path = {}\n", level + 1), 20));
  }
  dir_.write("9", "");
  expect_refusal(capped({"config"}, {"DWELL_CONFIG=0"}), "more than 100 files are included");
  EXPECT_EQ(capped({"config"}, {"DWELL_CONFIG=8"}).status, 0);
}

TEST_F(Limits, AHugeConfigFileIsNotRead) {
  if (sparse("huge", "").empty()) GTEST_SKIP() << "needs a file system with holes";
  expect_refusal(capped({"config"}, {"DWELL_CONFIG=huge"}), "larger than 1 MiB");
}

TEST_F(Limits, TheHolesOfAJitMapArePassedOver) {
  const std::string path = sparse("map", "1000 10 before\n");
  if (path.empty()) GTEST_SKIP() << "needs a file system with holes";
  const Fd file(open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
  if (lseek(file.get(), 1 << 30, SEEK_DATA) >= 0)
    GTEST_SKIP() << "this file system hides its holes";
  JitMap map(open_for_reading(path), "map");
  map.refresh();
  EXPECT_EQ(map.function_at(ProcessAddress{0x1000}), "before");
  ASSERT_TRUE(write_all(file.get(), "\n2000 10 after\n"));
  map.refresh();
  EXPECT_EQ(map.function_at(ProcessAddress{0x2000}), "after");
}

}  // namespace
}  // namespace dwell::test
