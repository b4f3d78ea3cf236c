#include "read/kernel/task_state.h"

#include <bit>
#include <charconv>

namespace dwell::timeline {
namespace {

constexpr std::int64_t kInterruptible = 1, kUninterruptible = 2, kStopped = 4 | 8,
                       kExited = 16 | 32;
constexpr std::int64_t kReportedPreemption = 256, kNoLoad = 1024;
constexpr Departure kDead{};

}  // namespace

void TaskStates::set_release(std::string_view release) {
  const char* end = release.data() + release.size();
  std::uint8_t major = 0, minor = 0;
  const char* dot = std::from_chars(release.data(), end, major).ptr;
  if (major == 0 || dot == end || *dot != '.') return;
  std::from_chars(dot + 1, end, minor);
  version_ = major * 100 + minor;
}

Departure TaskStates::of_bits(std::int64_t bits, bool is_idle_task, bool exiting) {
  if (bits < 0) return {State::unknown};
  if (bits == 0) shifted_ = false;
  if (is_idle_task && bits == 1) shifted_ = version_.value_or(414) >= 414;
  raw_ |= bits > kReportedPreemption || std::popcount(static_cast<std::uint64_t>(bits)) > 1;
  if (shifted_ && !raw_) {
    if (bits == kReportedPreemption) return {State::runnable, true};
    bits >>= 1;
  }
  if ((bits & kInterruptible) != 0) return {State::sleeping};
  if ((bits & kUninterruptible) != 0) {
    return {(bits & kNoLoad) != 0 ? State::sleeping : State::blocked};
  }
  if ((bits & kStopped) != 0) return {State::stopped};
  return (bits & kExited) != 0 ? kDead : of_high_bit(bits, exiting);
}

// Parked and idle kernel threads count as sleeping, as they do in a live recording.
Departure TaskStates::of_high_bit(std::int64_t bits, bool exiting) const {
  const bool is_old = !shifted_ && version_.value_or(0) < 414;
  switch (bits) {
    // Without a release: threads die all the time, and are parked only as a CPU goes offline.
    case 64: return exiting || is_old ? kDead : Departure{State::sleeping};
    case 128: return exiting || raw_ ? kDead : Departure{State::sleeping};
    case 512: return {is_old && version_.value_or(0) >= 309 ? State::sleeping : State::runnable};
    default: return {State::runnable};
  }
}

Departure TaskStates::of_letters(std::string_view letters, bool is_idle_task, bool exiting) {
  constexpr std::string_view kReported = "RSDTtXZPI";
  if (letters.empty()) return {State::unknown};
  if (letters == "R") shifted_ = false;
  if (is_idle_task && letters == "S") shifted_ = true;
  char letter = letters.front();
  if (const std::size_t place = kReported.find(letter); shifted_ && place < kReported.size()) {
    if (place == 0) return {State::runnable, true};
    letter = kReported[place - 1];
  }
  switch (letter) {
    case 'R': return {State::runnable};
    case 'D': return {letters.find('N') != letters.npos ? State::sleeping : State::blocked};
    case 'T':
    case 't': return {State::stopped};
    case 'X':
    case 'Z':
    case 'x': return kDead;
    // An old trace-cmd prints W for the bit that now means idle.
    case 'W':
    case 'P':
    case 'I': return exiting ? kDead : Departure{State::sleeping};
    case 'S': return {State::sleeping};
    default: return {State::unknown};
  }
}

}  // namespace dwell::timeline
