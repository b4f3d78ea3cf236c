// The lines of a text file, as people really save one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/import.h"
#include "read/input.h"

namespace dwell {

inline constexpr std::size_t kLongestLine = std::size_t{16} << 20;

// The lines of `text` as Lines gives them. Unless the input `ends_here`, one that is still open is
// left out.
std::vector<std::string> whole_lines(std::string_view text, bool ends_here);

// LF, CRLF and a lone CR each end a line. The input must not be read otherwise between two calls.
class Lines {
 public:
  Lines(Input& input, Import& import);

  // Without its line ending, a byte order mark or colour codes; valid until the next call. A line
  // over the limit is counted and skipped. It calls Import::step().
  std::optional<std::string_view> next();

  // Of the last line, from 1.
  std::uint64_t number() const { return number_; }
  // Whether the input ended in the last line, so that it may be only the start of one.
  bool unterminated() const { return unterminated_; }
  // Counts the last line as a problem.
  void reject(std::string_view what = "unreadable lines");

 private:
  std::optional<std::string_view> next_with_care();
  std::size_t find_end();
  bool read_more();
  void consume(std::size_t size);

  Input& input_;
  Import& import_;
  std::string_view ahead_;
  bool plain_ = true;  // `ahead_` has neither a CR nor a colour code.
  std::string copy_;   // Of a line that had colour codes.
  std::uint64_t number_ = 0;
  bool unterminated_ = false;
};

}  // namespace dwell
