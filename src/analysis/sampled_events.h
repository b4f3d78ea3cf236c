// What a recording's samples measure: wall time, or the events of an imported profile.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/events.h"
#include "store/recording.h"

namespace dwell {

// Weights stay as the source has them, and are scaled only to be shown.
struct WeightUnit {
  enum class Kind : std::uint8_t { time, bytes, count };

  std::string name = "nanoseconds";  // As pprof spells it.
  Kind kind = Kind::time;
  std::int64_t scale = 1;  // Nanoseconds, or bytes, in one of it.

  bool is_nanoseconds() const { return kind == Kind::time && scale == 1; }
};

struct SampledEvent {
  std::string name{kWallEvent};
  // The values of samples.event that it stands for: several on a hybrid CPU.
  std::vector<std::string> sources{name};
  WeightUnit
      unit;  // From `unit:EVENT` in `meta`. Without that, a count, unless it is a clock of perf's.

  bool is_wall() const { return name == kWallEvent; }
  // For a WHERE over `samples`.
  std::string condition() const;
};

// Never empty. The first is shown by default: wall time if that has stacks, else `main_event` in
// `meta`, else CPU time, else the one with the most samples. The selection makes no difference.
std::vector<SampledEvent> list_events(const Recording& recording);

// The one that apply_selection() was asked for, or else the first.
SampledEvent shown_event(const Recording& recording);

// For apply_selection(). `name` may lack perf's modifiers, or be one of the sources. Throws an
// Error that lists the events.
SampledEvent select_event(const Recording& recording, const std::string& name);

// The names of the events besides `shown`.
std::vector<std::string> other_events(const Recording& recording, const SampledEvent& shown);

// "cycles" for cycles:P, and for cycles/period=1000/. A tracepoint keeps its name.
std::string_view without_modifiers(std::string_view event);

// The tracepoints among them.
std::set<std::string> hit_events(const Recording& recording);

}  // namespace dwell
