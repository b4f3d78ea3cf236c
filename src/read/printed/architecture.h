// Which machine wrote a text. System calls' numbers mean nothing without it, and only
// `perf script --header` says it outright.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "model/sink.h"

namespace dwell {

class ArchitectureClues {
 public:
  void look_at(std::string_view line);

  // Empty if the lines do not tell.
  std::string_view verdict() const;
  // Says so if they do not, and have numbered calls.
  void report(Sink& sink) const;

 private:
  void look_at_call(std::string_view payload);

  std::string stated_;
  std::string_view by_symbols_;
  std::array<std::size_t, 6> votes_{};
  bool has_numbered_calls_ = false;
};

}  // namespace dwell
