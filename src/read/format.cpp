#include "read/format.h"

#include <fmt/core.h>

#include <vector>

#include "base/error.h"
#include "read/lines.h"

namespace dwell {

#define DWELL_FORMAT(name) Format name##_format();
#include "read/formats.inc"
#undef DWELL_FORMAT

namespace {

constexpr std::size_t kHeadBytes = std::size_t{256} << 10;

const Format* surest(const Probe& probe) {
  const Format* best = nullptr;
  Match best_match = Match::no;
  for (const Format& format : formats()) {
    if (const Match match = format.recognise(probe); match > best_match) {
      best = &format;
      best_match = match;
    }
  }
  return best;
}

// People take these for something that dwell reads, and one command makes them so.
std::string_view conversion_for(std::string_view head) {
  constexpr std::size_t kTarMagicOffset = 257;
  if (head.starts_with("\x17\x08\x44tracing")) return "trace-cmd report FILE | dwell report -";
  // The binary CPU profile of gperftools, and the texts of gperftools and Go.
  if (head.starts_with(std::string_view("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0", 16)) ||
      head.starts_with("heap profile: ") || head.starts_with("goroutine profile: ") ||
      head.starts_with("--- contention") || head.starts_with("--- mutex")) {
    return "go tool pprof -proto PROGRAM FILE | dwell report -";
  }
  if (head.starts_with("BZh")) return "bzcat FILE | dwell report -";
  if (head.starts_with("\x04\x22\x4d\x18")) return "lz4cat FILE | dwell report -";
  if (head.starts_with("PK\x03\x04")) return "unzip it, and name what it holds";
  if (head.size() > kTarMagicOffset && head.substr(kTarMagicOffset).starts_with("ustar")) {
    return "unpack it with tar, and name what it holds";
  }
  if (head.starts_with("\xc1\x1f\xfc\xc1") || head.starts_with("\x57\x1d\xd1\x75") ||
      head.starts_with("/* CTF")) {
    return "name the folder of the CTF trace, not one of its files";
  }
  return {};
}

Error unknown_format(Input& input) {
  const std::string_view head = input.peek(kHeadBytes);
  std::string cause = input.is_folder() ? "it is a folder, and holds no trace that dwell reads"
                      : head.empty()    ? "it is empty"
                                        : "its format is unknown";
  if (input.damage()) cause = *input.damage();
  std::string known = "a dwell recording";
  for (const Format& format : formats()) known.append(", ").append(format.name);
  return Error(fmt::format("cannot read {}: {}", input.name(), cause),
               fmt::format("{}\none of these, plain or in gzip, zstd or xz: {}",
                           conversion_for(head), known));
}

}  // namespace

std::span<const Format> formats() {
  static const std::vector<Format> all{
#define DWELL_FORMAT(name) name##_format(),
#include "read/formats.inc"
#undef DWELL_FORMAT
  };
  return all;
}

const Format& recognise(Input& input) {
  if (input.is_folder()) {
    if (const Format* format = surest({.folder = input.name()})) return *format;
    throw unknown_format(input);
  }
  // One line, or the comments above the data, can be longer than the head.
  for (std::size_t size = kHeadBytes; size <= kLongestLine; size *= 8) {
    const std::string_view bytes = input.peek(size + 1);
    const bool whole = bytes.size() <= size;
    // Always as much, so that a pipe is judged as its file would be.
    const std::string_view head = bytes.substr(0, size);
    const std::vector<std::string> lines = whole_lines(head, whole && !input.damage());
    const std::vector<std::string_view> views(lines.begin(), lines.end());
    if (const Format* format = surest({.head = head, .lines = views})) return *format;
    if (whole || lines.size() > kHeadBytes) break;
  }
  throw unknown_format(input);
}

Nanos read_as(const Format& format, Input& input, Import& import) {
  const Nanos end = format.read(input, import);
  import.problems().report(import.sink());
  if (input.damage()) {
    import.sink().on(Loss{.cause = "files that end early, as " + *input.damage(),
                          .count = 1,
                          .remedy = "copy the file again, whole"});
  }
  return end;
}

}  // namespace dwell
