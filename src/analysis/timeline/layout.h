// The tracks that a recording has, without their events.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/timeline/pictures.h"
#include "base/ids.h"
#include "store/recording.h"

namespace dwell::timeline {

struct ThreadTrack {
  ThreadId id{};
  Pid pid{};
  Tid tid{};
  std::string name;
  Nanos start = 0;
  Nanos end = 0;
  Nanos active = 0;  // Its time in any state but sleeping, stopped and unknown.
};

struct DeviceTrack {
  std::string name;
  std::string blind_because;
};

struct Layout {
  explicit Layout(const Recording& recording);

  // The stretches in which events were lost, joined where less than a column lies between two of
  // one CPU. `value` is the CPU.
  std::vector<Item> gaps_in(const Grid& grid) const;

  Nanos duration = 0;
  bool traced = false;
  bool has_calls = false;
  bool has_irqs = false;
  bool has_hits = false;
  std::uint32_t cpus = 0;
  // By process. The most active process comes first, and within each the most active thread.
  std::vector<ThreadTrack> threads;
  std::vector<DeviceTrack> devices;  // By name.
  Lane gaps;
};

}  // namespace dwell::timeline
