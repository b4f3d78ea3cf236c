// What holds for every format. It runs on each file in tests/read/fixtures.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/temporary.h"
#include "base/text.h"
#include "fuzz/entry.h"
#include "read/encodings.h"
#include "read/imported.h"

namespace dwell::test {
namespace {

// A CTF trace is a folder, and has tests of its own.
std::vector<std::string> fixture_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(fixture_path(""))) {
    if (entry.is_regular_file()) names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string plain_bytes(const std::string& name) {
  const std::string bytes = fixture_bytes(name);
  return std::string(Input::of_bytes(bytes, name).rest());
}

bool is_text(std::string_view bytes) {
  return std::none_of(bytes.begin(), bytes.end(), [](char c) { return c >= 0 && c < '\t'; });
}

// All that the file says, less the line or byte at which it says it.
std::string digest(const Imported& file) {
  return file.format() + ": " + file.answer(R"(
      SELECT count(*), sum(hash(ts, dur, name, t.tid, event, state, weight, frames, labels))
      FROM samples JOIN threads t USING (thread_id) JOIN stacks USING (stack_id) UNION ALL
      SELECT count(*), sum(hash(ts, cpu, tid, subsystem, name, fields)) FROM events UNION ALL
      SELECT count(*), sum(hash(ts, dur, tid, cpu, state)) FROM spans UNION ALL
      SELECT count(*), sum(count) FROM losses ORDER BY ALL)");
}

// The smallest that the kernel allows, so that the bytes come in many pieces.
Imported through_a_pipe(std::string_view bytes) {
  std::array<int, 2> ends{};
  DWELL_CHECK(pipe2(ends.data(), O_CLOEXEC) == 0);
  fcntl(ends[1], F_SETPIPE_SZ, 1);
  const Fd out(ends[0]);
  const std::jthread writer([bytes, in = ends[1]] { write_all(Fd(in).get(), bytes); });
  const auto drain = [](const Fd* fd) { read_all(fd->get()); };
  const std::unique_ptr<const Fd, decltype(drain)> drained(&out, drain);
  return Imported::of_file(path_of_descriptor(out));
}

// Whether the user hears of it.
bool is_reported(std::string_view cut, const Imported& whole) {
  try {
    const std::string losses = Imported::of_bytes(cut).losses();
    return !losses.empty() && losses != whole.losses();
  } catch (const Error& error) {
    return !error.remedy().empty();
  }
}

class EveryFixture : public testing::TestWithParam<std::string> {
 protected:
  const std::string bytes_ = plain_bytes(GetParam());
};

TEST_P(EveryFixture, ReadsAlikeWithoutItsNameFromAPipeAndCompressed) {
  const Imported file = Imported::of_file(fixture_path(GetParam()));
  EXPECT_GT(file.number("SELECT (SELECT count(*) FROM samples) + (SELECT count(*) FROM events)"),
            0);
  const std::string expected = digest(file);
  EXPECT_EQ(digest(through_a_pipe(bytes_)), expected);
  for (const char* program : kCompressors) {
    EXPECT_EQ(digest(Imported::of_bytes(compressed(program, bytes_))), expected) << program;
  }
}

TEST_P(EveryFixture, ReadsAlikeAsPeopleSaveItAndSaysWhenItIsCut) {
  const Imported file = Imported::of_bytes(bytes_);
  const std::string packed = compressed("gzip", bytes_);
  EXPECT_TRUE(is_reported(packed.substr(0, packed.size() * 3 / 4), file));
  if (!is_text(bytes_)) {
    EXPECT_TRUE(is_reported(bytes_.substr(0, bytes_.size() * 3 / 4 | 1), file));
    return;
  }
  // Text that is cut after a record or within its last number looks whole, so the cut is early in
  // the last line that has more than that.
  std::string_view text = std::string_view(bytes_).substr(0, bytes_.find_last_of("0123456789"));
  text = text.substr(0, text.find_last_not_of("0123456789 \r\n") + 1);
  const std::size_t start = bytes_.find_first_not_of(" \t", text.rfind('\n') + 1);
  if (const std::size_t end = text.find_first_not_of("0123456789", start); end < text.size()) {
    EXPECT_TRUE(is_reported(text.substr(0, end + 1), file));
  }

  const std::string expected = digest(file);
  const std::string unix_text = replaced(bytes_, "\r\n", "\n");
  EXPECT_EQ(digest(Imported::of_bytes("\ufeff" + replaced(unix_text, "\n", "\r\n"))), expected);
  const std::string session =
      "Last login: today from the console\n\n"
      "\x1b[01;32mme@host\x1b[00m:~/src$ ./measure --seconds 5\n# the second try\n";
  EXPECT_EQ(digest(Imported::of_bytes(session + replaced(unix_text, "\ufeff", "") + "\n\n")),
            expected);
}

TEST_P(EveryFixture, PassesTheFuzzersChecksWholeAndCut) {
  Input input = Input::of_bytes(bytes_, "");
  const Format& own = recognise(input);
  EXPECT_GT(fuzz_one(own, bytes_), 0);
  constexpr std::size_t kCuts = 8;
  for (const Format& format : formats()) {
    for (std::size_t i = 0; i <= kCuts; ++i) {
      fuzz_one(format, std::string_view(bytes_).substr(0, bytes_.size() * i / kCuts));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Contract, EveryFixture, testing::ValuesIn(fixture_names()),
                         [](const testing::TestParamInfo<std::string>& test) {
                           std::string name = test.param;
                           std::replace_if(
                               name.begin(), name.end(),
                               [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
                           return name;
                         });

TEST(Contract, EveryFormatOfFilesHasAFixture) {
  std::set<std::string_view> seen{"CTF"};
  for (const std::string& name : fixture_names()) {
    Input input = Input::open(fixture_path(name));
    seen.insert(recognise(input).name);
  }
  for (const Format& format : formats()) EXPECT_TRUE(seen.contains(format.name)) << format.name;
}

}  // namespace
}  // namespace dwell::test
