#include "read/input.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "read/encodings.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string numbers(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += std::to_string(i * 7919LL % 100003) + "\n";
  return text;
}

// In steps that fit no buffer's size.
std::string drain(Input& input) {
  std::string all;
  for (std::string_view part; !(part = input.peek(1000).substr(0, 999)).empty();) {
    all += part;
    input.skip(part.size());
  }
  return all;
}

TEST(Input, GivesAFileInPiecesAndItsProgress) {
  const ScratchDir folder;
  const std::string text = numbers(300'000);
  Input input = Input::open(folder.write("file", text));
  EXPECT_EQ(input.progress(), 0);
  EXPECT_TRUE(drain(input) == text);
  EXPECT_EQ(input.position(), text.size());
  EXPECT_EQ(input.progress(), 1);
}

TEST(Input, APeekBeyondTheEndGivesWhatThereIs) {
  const ScratchDir folder;
  const std::string text = numbers(300'000);
  EXPECT_TRUE(Input::open(folder.write("file", text)).peek(SIZE_MAX) == text);
}

TEST(Input, ReadsEveryMemberOfEachCompression) {
  const ScratchDir folder;
  const std::string text = numbers(150'000);
  for (const char* program : kCompressors) {
    const std::string members = compressed(program, text) + compressed(program, "") +
                                compressed(program, "end") + std::string(8, '\0');
    Input input = Input::open(folder.write("file", members));
    EXPECT_TRUE(drain(input) == text + "end") << program;
    EXPECT_FALSE(input.damage()) << program;
  }
}

TEST(Input, TakesOffOneCompressionAfterAnother) {
  const std::string bytes = compressed("xz", compressed("gzip", "twice"));
  EXPECT_EQ(Input::of_bytes(bytes, "").rest(), "twice");
}

TEST(Input, CutDataGivesItsStartAndSaysSo) {
  const std::string text = numbers(150'000);
  for (const char* program : kCompressors) {
    const std::string bytes = compressed(program, text);
    Input input = Input::of_bytes(std::string_view(bytes).substr(0, bytes.size() / 2), "");
    const std::string start = drain(input);
    EXPECT_GT(start.size(), text.size() / 4) << program;
    EXPECT_TRUE(text.starts_with(start)) << program;
    EXPECT_EQ(input.damage(), "the "s + program + " data is cut short");
  }
}

TEST(Input, DamagedDataSaysSo) {
  for (const char* program : kCompressors) {
    std::string bytes = compressed(program, numbers(1000));
    Input followed = Input::of_bytes(bytes += "more", "");
    EXPECT_EQ(drain(followed), numbers(1000));
    EXPECT_THAT(followed.damage().value_or(""), HasSubstr("followed by other bytes"));
    bytes[bytes.size() / 2] ^= 0x55;
    Input input = Input::of_bytes(bytes, "");
    drain(input);
    EXPECT_THAT(input.damage().value_or(""), HasSubstr("damaged")) << program;
  }
}

TEST(Input, TheRestStartsAtThePosition) {
  const ScratchDir folder;
  for (const std::string& bytes : {"0123456789"s, compressed("gzip", "0123456789")}) {
    Input input = Input::open(folder.write("file", bytes));
    input.peek(3);
    input.skip(3);
    EXPECT_EQ(input.rest(), "3456789");
    EXPECT_EQ(input.peek(100), "3456789");
  }
}

TEST(Input, ALargeRestIsWhole) {
  const std::string member = compressed("zstd", std::string(1 << 20, 'x'));
  std::string bytes;
  for (int i = 0; i < 70; ++i) bytes += member;
  Input input = Input::of_bytes(bytes += compressed("zstd", "end"), "");
  EXPECT_EQ(input.rest().size(), (70 << 20) + 3);
  EXPECT_TRUE(input.rest().ends_with("xend"));
}

TEST(Input, ReadsUtf16InBothByteOrders) {
  // A mark, a, e acute, the euro sign, an emoji, and half of one.
  const std::string expected = "\ufeffa\u00e9\u20ac\U0001f600\ufffd";
  EXPECT_EQ(Input::of_bytes("\xff\xfe\x61\0\xe9\0\xac\x20\x3d\xd8\0\xde\x3d\xd8"s, "").rest(),
            expected);
  EXPECT_EQ(Input::of_bytes("\xfe\xff\0\x61\0\xe9\x20\xac\xd8\x3d\xde\0\xd8\x3d"s, "").rest(),
            expected);
}

TEST(Input, AFolderHasNoBytesAndAMissingFileIsAnError) {
  const ScratchDir folder;
  Input input = Input::open(folder.path());
  EXPECT_TRUE(input.is_folder());
  EXPECT_EQ(input.peek(1), "");
  EXPECT_THROW(Input::open(folder / "missing"), Error);
}

}  // namespace
}  // namespace dwell::test
