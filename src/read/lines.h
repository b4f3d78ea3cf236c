// The lines of a text file, as people really save one.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "read/import.h"
#include "read/input.h"

namespace dwell {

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
  Input& input_;
  Import& import_;
  std::string_view ahead_;
  std::uint64_t number_ = 0;
  bool unterminated_ = false;
};

}  // namespace dwell
