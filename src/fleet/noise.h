// Whether two groups of hosts differ by more than their hosts differ among themselves.
#pragma once

#include <optional>
#include <span>

namespace dwell::fleet {

// One host's weight and observed time on each side. It may be on one side only.
struct HostShare {
  double weight_before = 0;
  double observed_before = 0;
  double weight_after = 0;
  double observed_after = 0;
};

// The difference between the two sides' rates that chance alone exceeds with that probability.
// Unset if a side has fewer than two hosts. Each host is one draw, so a host on both sides is
// compared with itself.
std::optional<double> noise_between(std::span<const HostShare> hosts, double chance);

// What Student's t exceeds in size with that probability. It is an approximation, within 5% from
// four degrees of freedom up.
double critical_t(double chance, double freedom);

}  // namespace dwell::fleet
