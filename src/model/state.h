// What a thread can be doing, and what can end its wait. The names are those of the SQL contract.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace dwell {

enum class State : std::uint8_t {
  running,
  runnable,
  throttled,
  sleeping,
  blocked,
  iowait,
  stopped,
  unknown
};
inline constexpr std::array kStates{State::running,  State::runnable, State::throttled,
                                    State::sleeping, State::blocked,  State::iowait,
                                    State::stopped,  State::unknown};

std::string_view name_of(State state);
std::optional<State> state_named(std::string_view name);

struct StateTimes {
  std::array<Nanos, kStates.size()> ns{};

  Nanos& operator[](State state) { return ns[static_cast<std::size_t>(state)]; }
  Nanos operator[](State state) const { return ns[static_cast<std::size_t>(state)]; }
  Nanos total() const;
};

enum class WakerKind : std::uint8_t { thread, timer, disk, network, irq };

std::string_view name_of(WakerKind kind);

}  // namespace dwell
