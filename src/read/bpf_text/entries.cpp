#include "read/bpf_text/entries.h"

namespace dwell {
namespace {

// Past this, a thread gets one row of `threads` for each such part of the file.
constexpr std::size_t kMostHeldBytes = std::size_t{128} << 20;

}  // namespace

void MapEntries::add(std::string thread, Tid tid, MapEntry entry) {
  any_ = true;
  if (!totals_.admit(entry.weight)) return lines_.reject("weights too large to add up");
  held_bytes_ += sizeof entry + entry.frames.size() * sizeof(void*) + entry.event.size() +
                 entry.labels.size() + thread.size();
  by_thread_[{tid, std::move(thread)}].push_back(std::move(entry));
  if (held_bytes_ > kMostHeldBytes) flush();
}

void MapEntries::flush() {
  for (const auto& [thread, entries] : by_thread_) {
    for (const MapEntry& entry : entries) {
      totals_.add({.frames = entry.frames,
                   .weight = entry.weight,
                   .event = entry.event,
                   .state = entry.state,
                   .thread = thread.second,
                   .tid = thread.first,
                   .labels = entry.labels});
      import_.step([] { return std::optional<double>(); });
    }
  }
  by_thread_.clear();
  held_bytes_ = 0;
}

void MapEntries::count_unfinished(std::uint64_t line) {
  import_.problems().count(
      "stacks without their number", [&] { return "line " + std::to_string(line); },
      "save all that the tool prints: the file is cut short there, or lines are missing");
}

}  // namespace dwell
