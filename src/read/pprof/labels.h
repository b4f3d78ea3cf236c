// What a sample's labels say of its thread and its state.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "model/state.h"
#include "read/pprof/contents.h"

namespace dwell::pprof {

// What the labels do not give is 0, or empty.
struct LabelledThread {
  Pid pid{};
  Tid tid{};
  std::string_view name;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison.
  auto operator<=>(const LabelledThread&) const = default;
};

LabelledThread thread_of(const SampleEntry& entry, const Contents& contents);
std::optional<State> state_of(const SampleEntry& entry, const Contents& contents);

// A JSON object, with an array for a key that is repeated; empty if there are no labels. Those that
// dwell's own export makes of threads and states are left out.
std::string labels_of(const SampleEntry& entry, const Contents& contents);

}  // namespace dwell::pprof
