#include "read/lines.h"

#include <gmock/gmock.h>

#include "fuzz/checking_sink.h"
#include "read/encodings.h"
#include "read/imported.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;

// From a file, so that they cross the edges of the buffer.
std::vector<std::string> lines_of(std::string_view bytes) {
  const ScratchDir folder;
  Input input = Input::open(folder.write("file", bytes));
  CheckingSink sink;
  Import import(sink, [](std::optional<double>) {});
  Lines lines(input, import);
  std::vector<std::string> all;
  while (const auto line = lines.next()) all.emplace_back(*line);
  return all;
}

TEST(Lines, EveryEndingEndsOneLine) {
  const std::string text = "a\nb\r\nc\rd\r\r\n\n\r\ne\r\rf";
  EXPECT_THAT(lines_of(text), ElementsAre("a", "b", "c", "d", "", "", "e", "", "f"));
  EXPECT_EQ(whole_lines(text, true), lines_of(text));
  EXPECT_EQ(whole_lines(text, false).back(), "");
  EXPECT_THAT(lines_of(""), ElementsAre());
  EXPECT_THAT(lines_of("a\r"), ElementsAre("a"));
}

TEST(Lines, AnEndingMayStraddleTwoReads) {
  constexpr std::size_t kFirstRead = 512 << 10;
  for (std::size_t size = kFirstRead - 4; size <= kFirstRead + 1; ++size) {
    const std::vector<std::string> lines = lines_of(std::string(size, 'x') + "\r\r\nend\n");
    ASSERT_EQ(lines.size(), 2) << size;
    EXPECT_EQ(lines[0].size(), size);
    EXPECT_EQ(lines[1], "end");
  }
}

TEST(Lines, EndingsMayChangeLateInAFile) {
  std::string text;
  std::vector<std::string> expected;
  for (int i = 0; i < 30'000; ++i) {
    expected.push_back(std::string(i % 150, ' ') + std::to_string(i));
    text += expected.back() + (i / 10'000 == 1 ? "\r\n" : "\n");
  }
  EXPECT_TRUE(lines_of(text) == expected);
}

TEST(Lines, MarksAndColoursAreLeftOut) {
  EXPECT_THAT(lines_of("\ufeffa\n\ufeff\x1b[1;31mb\x1b(B\x1b[m\n\x1b]0;title\ac\x1bz\n\x1a"),
              ElementsAre("a", "b", "c\x1bz"));
}

TEST(Lines, ALineThatCompressionCutIsLeftOut) {
  const std::string bytes = compressed("gzip", "whole\npart");
  EXPECT_THAT(lines_of(bytes), ElementsAre("whole", "part"));
  EXPECT_THAT(lines_of(bytes.substr(0, bytes.size() - 4)), ElementsAre("whole"));
}

TEST(Lines, ALineOverTheLimitIsCountedAndSkipped) {
  const ScratchDir folder;
  const std::string text = "a;b 1\n" + std::string(kLongestLine + (2 << 20), 'x') + " 2\na;c 4\n";
  const Imported file = Imported::of_file(folder.write("file", text));
  EXPECT_EQ(file.number("SELECT sum(weight) FROM samples"), 5);
  EXPECT_EQ(file.losses(), "lines longer than 16 MiB, first at line 2: 1");
}

}  // namespace
}  // namespace dwell::test
