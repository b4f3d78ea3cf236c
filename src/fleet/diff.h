// One part of the fleet, or one period, against another.
#pragma once

#include <cmath>
#include <optional>

#include "fleet/sums.h"

namespace dwell::fleet {

// Rates are weight for each second that a host was watched.
struct RateChange {
  double before = 0;
  double after = 0;
  std::optional<double> noise;  // Unset if a side has only one host.

  double effect() const { return after - before; }
  bool is_finding() const { return noise && std::abs(effect()) > *noise; }
};

struct StackChange {
  StackState key;
  RateChange change;
  std::int64_t hosts_before = 0;
  std::int64_t hosts_after = 0;
};

struct FleetDiff {
  RateChange overall;
  std::size_t stacks = 0;
  std::vector<StackChange> changes;  // The findings and then the rest, each by the size of effect.
};

struct DiffSide {
  Scope scope;
  std::vector<Watched> watched;  // Not empty.
};

FleetDiff find_diff(Cluster& store, const DiffSide& before, const DiffSide& after,
                    std::size_t most);

}  // namespace dwell::fleet
