#include <gtest/gtest.h>
#include <sys/sysmacros.h>

#include <array>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "model/syscalls.h"
#include "os/procfs.h"

namespace dwell {
namespace {

TEST(Duration, IsReadWithItsUnit) {
  EXPECT_EQ(parse_duration("50us", "-d"), 50'000);
  EXPECT_EQ(parse_duration("50 \u00b5s", "-d"), 50'000);
  EXPECT_EQ(parse_duration("1.5s", "-d"), 1'500'000'000);
  EXPECT_EQ(parse_duration("1h30m", "-d"), 5400 * kSecond);
  EXPECT_EQ(parse_duration("0", "-d"), 0);
}

TEST(Duration, IsRefusedWithoutOne) {
  for (const char* text : {"", "10", "ms", "-1s", "1 parsec", "1,5s", "nans", "99999999999h"}) {
    EXPECT_THROW(parse_duration(text, "-d"), UsageError) << text;
  }
}

TEST(Duration, IsShownWithThreeDigits) {
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(50'240), "50.2 us");
  EXPECT_EQ(format_duration(999'999'000), "1.00 s");
  EXPECT_EQ(format_duration(4000 * kSecond), "4000 s");
}

TEST(Text, ControlCodesAndBrokenCharactersAreEscaped) {
  EXPECT_EQ(printable("a\x1b[2J\u00e9\xc2\x9b"), "a\\x1b[2J\u00e9\\xc2\\x9b");
  EXPECT_EQ(valid_utf8("a\n\xe2\x82"), "a\n\\xe2\\x82");
  EXPECT_EQ(valid_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

TEST(ByteCursor, ReadsLeb128AndFailsPastTheEnd) {
  const std::array<unsigned char, 5> bytes{0xe5, 0x8e, 0x26, 0x7f, 1};
  ByteCursor cursor(std::as_bytes(std::span(bytes)));
  EXPECT_EQ(cursor.uleb128(), 624485U);
  EXPECT_EQ(cursor.sleb128(), -1);
  EXPECT_TRUE(cursor.ok());
  EXPECT_EQ(cursor.read<std::uint32_t>(), 0U);
  EXPECT_FALSE(cursor.ok());
}

TEST(Syscalls, AreNamedByTheirAbi) {
  EXPECT_EQ(name_of(Syscall{SyscallAbi::x86_64, 202}), "futex");
  EXPECT_EQ(name_of(Syscall{SyscallAbi::x86, 3}), "read");
  EXPECT_EQ(name_of(Syscall{SyscallAbi::x86_64, 9999}), "syscall_9999");
}

TEST(Procfs, MapsKeepSpacesInPaths) {
  const auto lines = parse_maps("1000-3000 r-xs 00002000 fe:01 77   /my app (deleted)\nrubbish\n");
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0].size, 0x2000U);
  EXPECT_EQ(lines[0].device, makedev(0xfe, 1));
  EXPECT_TRUE(lines[0].executable && lines[0].shared);
  EXPECT_EQ(lines[0].path, "/my app (deleted)");
}

TEST(Procfs, StatusFieldsMatchWholeNames) {
  EXPECT_EQ(status_field("Name:\tPid: 1\nPPid:\t5\nPid:\t9", "Pid"), "9");
  EXPECT_EQ(status_field("Name:\tx\n", "Pid"), std::nullopt);
}

}  // namespace
}  // namespace dwell
