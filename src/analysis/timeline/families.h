// The kinds of lane, and how each is read from a recording.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "analysis/timeline/layout.h"

namespace dwell::timeline {

// With a lane's id, and the fields of its items. A `row` is the rowid in the file's table.
enum class Family : std::uint8_t {
  states,       // A thread. shade: State. value: CPU. detail: WakerKind + 1. other: waker + 1.
  calls,        // A thread. shade: 1 if it failed. value: name. other: row.
  samples,      // A thread. Points. shade: State. other: row.
  thread_hits,  // A thread. Points. value: name. other: row.
  turns,        // A CPU. shade: Turn. value: the thread. other: an idle gap's row.
  irqs,         // A CPU. shade: 1 if it is soft. value: name.
  cpu_hits,     // A CPU. As thread_hits.
  busy,         // 0. value: the busy CPUs.
  requests,     // A place in Layout::devices. shade: one of kOperations. value: bytes. other: row.
  depth,        // Likewise. value: the requests in flight.
  throughput,   // Likewise. value: kB/s, with each request's bytes spread over its time.
};
inline constexpr std::array<std::string_view, 11> kFamilyNames{
    "states",   "calls", "samples",  "thread_hits", "turns",     "irqs",
    "cpu_hits", "busy",  "requests", "depth",       "throughput"};

enum class Turn : std::uint8_t { thread, other, idle, unknown };
inline constexpr std::array<std::string_view, 5> kOperations{"read", "write", "flush", "discard",
                                                             "other"};

constexpr bool is_of_thread(Family family) { return family <= Family::thread_hits; }
constexpr bool is_of_cpu(Family family) { return !is_of_thread(family) && family < Family::busy; }
constexpr bool is_of_device(Family family) { return family > Family::busy; }
constexpr bool is_curve(Family family) { return family == Family::busy || family >= Family::depth; }
constexpr bool has_points(Family family) {
  return family == Family::samples || family == Family::thread_hits || family == Family::cpu_hits;
}

struct LaneKey {
  Family family = Family::states;
  std::uint32_t id = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison.
  auto operator<=>(const LaneKey&) const = default;
};

// Those of calls, interrupts and tracepoints. Any thread may use it.
class NameTable {
 public:
  std::uint32_t id_of(std::string_view name);
  std::string_view text(std::uint32_t id) const;

 private:
  mutable std::mutex mutex_;
  std::deque<std::string> names_{"?"};
  std::unordered_map<std::string_view, std::uint32_t> ids_;
};

struct LaneSource {
  const Recording& recording;
  const Layout& layout;
  NameTable& names;
  std::function<void()> between_pieces;  // It may wait, or throw.
};

// One scan of the family's table, for these ids or else for all. A lane without items is left out.
// Any of a device's families gives all three, for every device.
std::map<LaneKey, Lane> read_lanes(const LaneSource& source, Family family,
                                   std::span<const std::uint32_t> ids);

}  // namespace dwell::timeline
