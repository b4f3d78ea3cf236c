// What the writers of other tools' formats share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/sampled_events.h"
#include "analysis/selection.h"

namespace dwell {

// Takes the output in pieces.
using WriteBytes = std::function<void(std::string_view)>;

// The one that was asked for, or else all, the main one first.
std::vector<SampledEvent> exported_events(const Recording& recording, const Selection& selection);

// The part of the recording between --from and --to.
std::pair<Nanos, Nanos> selected_time(const Recording& recording, const Selection& selection);

// Numbers distinct values from 1, in the order in which they come.
template <class Value>
class Numbering {
 public:
  // Calls `define` with the number if the value is new.
  template <class Key, class Define>
  std::uint64_t of(const Key& value, Define define) {
    if (const auto found = numbers_.find(value); found != numbers_.end()) return found->second;
    const std::uint64_t number = numbers_.size() + 1;
    numbers_.emplace(value, number);
    define(number);
    return number;
  }

 private:
  std::map<Value, std::uint64_t, std::less<>> numbers_;
};

}  // namespace dwell
