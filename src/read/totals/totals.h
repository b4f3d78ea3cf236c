// What the formats share that hold a total for each stack, and no times.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/events.h"
#include "read/by_text.h"
#include "read/import.h"

namespace dwell {

// The event of a file that does not say what its numbers measure.
inline constexpr std::string_view kWeightEvent = "weight";

struct StackTotal {
  std::span<const NamedFrame* const> frames;  // Innermost first. May be empty.
  std::int64_t weight = 0;
  std::string_view event = kWeightEvent;
  State state = State::unknown;
  std::string_view thread;  // Empty if the file names none.
  Tid tid{};                // Likewise 0.
  std::string_view labels;
};

class StackTotals {
 public:
  // It calls Sink::begin().
  explicit StackTotals(Import& import);

  // A frame as it is spelt. It is the kernel's if it ends in _[k].
  const NamedFrame* frame(std::string_view text);

  // Counts the weight towards the file's total. False if that would no longer fit in a sum.
  bool admit(std::int64_t weight);
  // A thread other than that of the last call is taken for a new one.
  void add(const StackTotal& total);

 private:
  Import& import_;
  ByText<const NamedFrame*> frames_;
  std::uint64_t magnitude_ = 0;
  bool has_thread_ = false;
  std::string thread_;
  Tid tid_{};
};

}  // namespace dwell
