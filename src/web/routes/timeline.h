// What the timeline's routes share.
#pragma once

#include "analysis/timeline/details.h"
#include "web/route.h"

namespace dwell::timeline {

// For ServedFile::index(). Both parts guard themselves.
struct Served {
  explicit Served(const Recording& recording) : index(recording), describer(recording, index) {}

  mutable Index index;
  mutable Describer describer;
};

inline const Served& served(const ApiCall& call) { return call.file().index<Served>(); }

// A parameter that is a time within what a lane can hold.
std::optional<Nanos> time_in(const ApiCall& call, std::string_view name);
Nanos required_time(const ApiCall& call, std::string_view name);

// "states:12".
std::string name_of(LaneKey lane);
// What the shades of a family's items are called.
std::vector<std::string_view> shades_of(Family family);
constexpr bool has_names(Family family) {
  return family == Family::calls || family == Family::irqs || family == Family::thread_hits ||
         family == Family::cpu_hits;
}

}  // namespace dwell::timeline
