#include "model/state.h"

#include <numeric>

namespace dwell {

std::string_view name_of(State state) {
  constexpr std::array<std::string_view, kStates.size()> kNames{
      "running", "runnable", "throttled", "sleeping", "blocked", "iowait", "stopped", "unknown"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::optional<State> state_named(std::string_view name) {
  for (const State state : kStates) {
    if (name_of(state) == name) return state;
  }
  return std::nullopt;
}

Nanos StateTimes::total() const { return std::accumulate(ns.begin(), ns.end(), Nanos{0}); }

std::string_view name_of(WakerKind kind) {
  constexpr std::array<std::string_view, 5> kNames{"thread", "timer", "disk", "network", "irq"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace dwell
