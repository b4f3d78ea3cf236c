#include "fuzz/entry.h"

#include <vector>

#include "base/error.h"
#include "fuzz/checking_sink.h"
#include "read/lines.h"

namespace dwell::test {
namespace {

// A few compressed bytes can stand for more than any run has time for.
constexpr std::size_t kMostBytes = std::size_t{4} << 20;

// In a block of just its size, where the sanitizer sees the first byte too many.
std::vector<char> decoded(std::string_view bytes) {
  Input input = Input::of_bytes(bytes, "fuzz");
  const std::string_view head = input.peek(kMostBytes).substr(0, kMostBytes);
  return {head.begin(), head.end()};
}

bool is_recognised(const Format& format, std::string_view bytes) {
  const std::vector<std::string> lines = whole_lines(bytes, true);
  const std::vector<std::string_view> views(lines.begin(), lines.end());
  return format.recognise({.head = bytes, .lines = views}) != Match::no;
}

}  // namespace

std::uint64_t fuzz_one(const Format& format, std::string_view bytes) {
  const std::vector<char> plain = decoded(bytes);
  const std::string_view view(plain.data(), plain.size());
  if (!is_recognised(format, view)) return 0;
  CheckingSink sink;
  Input input = Input::of_bytes(view, "fuzz");
  Import import(sink, [](std::optional<double>) {});
  try {
    sink.finish(read_as(format, input, import));
  } catch (const Error& error) {
    DWELL_CHECK(*error.what() != '\0');
  }
  return sink.rows();
}

}  // namespace dwell::test
